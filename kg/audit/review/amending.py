"""Changing a finished graph without building it again."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from kg.audit.review import replay
from kg.graph import folder
from kg.graph.reader import Reader
from kg.graph.vocabulary import PREFIXES
from kg.graph.writer import Writer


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
        reader.store.backup(place / folder.STORE)
        others = shutil.ignore_patterns(folder.STORE, folder.READER_LOCK)
        shutil.copytree(reader.build, place, ignore=others, dirs_exist_ok=True)
        with Writer(place / folder.STORE) as writer:
            outcome.notes += replay(writer, graph, reader.base)
            writer.store.update(
                "DELETE WHERE { ?post tk:shortlistedFor ?queue }", prefixes=PREFIXES
            )
            writer.derive("shortlist-missed-targets")
            writer.derive("shortlist-needs-context")
