"""Timing builds, and the baseline beside them."""

import json
import re
import shutil
import sys
from pathlib import Path

from processes import TOXKG, script, show, timed
from subject import LARGE, MEDIUM, SMALL, Subject


def build(subject: Subject, ontology: Path) -> None:
    """A whole process with everything on, and its stages, which overlap."""
    command = (*TOXKG, "build", subject.corpus, "--ontology", ontology, "-o")
    if subject.posts == SMALL:  # The target allows for an ontology that is already prepared.
        show("Build, first time", timed(*command, subject.scratch / "first"))
    run = timed(*command, subject.graph)
    show("Build", run)
    for stage, seconds in re.findall(r"(?m)^(.+): ([\d.]+) s$", run.messages):
        show(f"  {stage}", f"{float(seconds):8.2f} s")
    subject.figures |= {"build": run.seconds, "build memory": run.gigabytes}


def compare(subject: Subject, ontology: Path, tools: Path) -> None:
    """The baseline where it is quick enough, and our build of the stages that it has."""
    if subject.posts is None or subject.posts > LARGE:
        return
    graph = subject.scratch / "without-detector"
    run = script(
        "without_detector.py", "build", subject.corpus, "--ontology", ontology, "-o", graph
    )
    shutil.rmtree(graph)
    show("Build without the detector", run)
    subject.figures["build without the detector"] = run.seconds
    if subject.posts <= MEDIUM:
        run = timed(sys.executable, tools / "baseline.py", subject.corpus, ontology)
        stages = json.loads(run.output)
        del stages["triples"]
        # By its own clock, which leaves out its imports and training. Ours counts everything.
        subject.figures["baseline"] = run.seconds = stages.pop("total")
        show("Baseline", run)
        for stage, seconds in stages.items():
            show(f"  {stage}", f"{seconds:8.2f} s")
