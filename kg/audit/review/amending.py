"""Changing a finished graph without building it again."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from pyoxigraph import Store

from kg.audit.review import replay
from kg.graph import folder, queries
from kg.graph.reader import Reader
from kg.graph.vocabulary import PREFIXES
from kg.graph.writer import Writer

AFTER_VERDICTS = ("shortlist-missed-targets", "shortlist-needs-context", "concept-misses")


@dataclass
class Outcome:
    """How many rows an import or draw added, and what else the user should know."""

    added: int = 0
    notes: list[str] = field(default_factory=list)


@contextmanager
def amending(graph: Path) -> Iterator[tuple[Reader, Outcome]]:
    """Hold the writer lock while the block adds to a journal, then switch to an amended copy."""
    folder.current_build(graph)  # Or a mistyped path would become a new graph.
    outcome = Outcome()
    with folder.new_build(graph) as place, closing(Reader(graph)) as reader:
        yield reader, outcome
        stores = folder.stores(reader.build)

        def skipped(parent: str, names: list[str]) -> list[str]:
            return [name for name in names if Path(parent, name) in stores]

        shutil.copytree(reader.build, place, ignore=skipped, dirs_exist_ok=True)
        for store in stores:
            copy = place / store.relative_to(reader.build)
            Store.read_only(str(store)).backup(copy)
            with Writer(copy) as writer:
                notes = replay(writer, graph, reader.base)
                forget = queries.load("build/queues-forget").sparql
                writer.store.update(forget, prefixes=PREFIXES)
                writer.load(*map(writer.construct, AFTER_VERDICTS))
            if store == stores[0]:  # The others lack each other's posts.
                outcome.notes += notes
