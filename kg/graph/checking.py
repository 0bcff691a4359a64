"""What a graph's folder holds, and whether it is sound."""

import json
from pathlib import Path
from typing import Any

from kg.errors import ToxkgError
from kg.graph import folder, journal
from kg.graph.reader import Reader

UNFINISHED = "did not finish"


def info(graph: Path) -> dict[str, Any]:
    """The graph's size, how it was built, its corpora and its sources."""
    reader = Reader(graph)
    files = [path for path in reader.build.rglob("*") if path.is_file()]
    return {
        "format": json.loads((graph / folder.POINTER).read_bytes())["format"],
        **reader.select("build")[0],
        "base_iri": reader.base,
        **reader.table("summary").records()[0],
        "megabytes": round(sum(path.stat().st_size for path in files) / 1e6, 1),
        "journals": {
            name: sum(len(entry.rows) for entry in journal.read(graph / name))
            for name in folder.JOURNALS
        },
        "corpora": reader.table("corpora").records(),
        "sources": reader.table("sources").records(),
    }


def check(graph: Path) -> list[str]:
    """Everything that is wrong with the graph: nothing, if it is sound."""
    build, hold = folder.hold_current_build(graph)
    with hold:
        faults = folder.damage(build)
        for name in folder.JOURNALS:
            try:
                journal.read(graph / name)
            except ToxkgError as error:
                faults.append(str(error))
        if not faults:
            reader = Reader(graph)
            for entry in journal.read(graph / folder.ERASURES):
                faults += [
                    f"the removal of post {key!r} {UNFINISHED}"
                    for corpus, key, _ in entry.rows
                    if reader.holds_post(corpus, key)
                ]
            if folder.condemned(graph):
                faults.append(f"the deletion of older builds after a removal {UNFINISHED}")
    return faults
