"""Timing exports beside Oxigraph's own dump, and its bulk load, which is the floor for a build."""

import shutil
from collections.abc import Iterable

from processes import TOXKG, script, show, timed
from subject import Subject


def compare(subject: Subject, syntaxes: Iterable[str]) -> None:
    """Each format by a whole process. The bulk load is of the dump in N-Triples."""
    ratios, peaks = [], []
    for syntax in syntaxes:
        file = subject.scratch / f"triples.{syntax}"
        ours = timed(*TOXKG, "export", subject.graph, "-o", file)
        show(f"Export as {syntax}", ours, f"{file.stat().st_size / 1e6:,.0f} MB")
        theirs = script("oxigraph_alone.py", "dump", subject.store, file)
        show("  Oxigraph's dump", theirs, f"{file.stat().st_size / 1e6:,.0f} MB")
        ratios.append(ours.seconds / theirs.seconds)
        peaks.append(ours.gigabytes)
        if syntax == "nt":
            store = subject.scratch / "loaded"
            show("  Oxigraph's bulk load of that", script("oxigraph_alone.py", "load", store, file))
            shutil.rmtree(store)
        file.unlink()
    subject.figures |= {"export": max(ratios), "export memory": max(peaks)}
