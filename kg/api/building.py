"""Building a graph from Python."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from kg import downloads
from kg.api.arguments import Source, checked_license, several
from kg.api.graph import Graph
from kg.build import fill, terms_of
from kg.corpus import ReadOptions
from kg.graph import folder
from kg.graph.vocabulary import DEFAULT_BASE
from kg.holdings import CorpusSource, Intake
from kg.progress import Progress
from kg.recipe import CORE, Method, Recipe
from kg.sensitivity.model import SHIPPED
from kg.workers import workers_at


def build_graph(
    corpora: CorpusSource | Sequence[CorpusSource] | Mapping[str, CorpusSource],
    path: Source,
    *,
    ontologies: Source | Sequence[Source] = (),
    terms: Source | None = None,
    method: Method = "default",
    seed: int = 0,
    model: Source | None = None,
    text_only: bool = False,
    base_iri: str = DEFAULT_BASE,
    license: str | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
    **reading: Any,
) -> Graph:
    """Build a graph in the folder `path` and open it. The options are those of `toxkg build`.

    A corpus is a file, a download's name, or a pandas or Polars frame; a dictionary names each.
    If the build fails, any graph that was there stays as it was.
    """
    graph, options, progress = Path(path), ReadOptions.of(reading), progress or Progress()
    folder.check_writable(graph)
    named = several(ontologies)
    others = [each for each in named if str(each).lower() != CORE or Path(each).is_file()]
    files = [downloads.locate(each, downloads.ONTOLOGIES, progress) for each in others]
    recipe = Recipe(
        ontologies={file.absolute(): downloads.license_of(file) for file in files},
        core=method != "paper" or len(others) < len(named),
        terms=Path(terms) if terms else None,
        model=Path(model or SHIPPED),
        text_only=text_only,
        method=method,
        seed=seed,
        base=base_iri.removesuffix("/") + "/",
        options=[f"{name}={_shown(value)}" for name, value in asdict(options).items() if value],
    )
    intake = Intake(options, checked_license(license), terms_of(recipe).groups, progress)
    sources = corpora if isinstance(corpora, Mapping) else several(corpora)
    with workers_at(cluster) as workers, folder.new_build(graph) as place:
        fill(place, graph, recipe, lambda: intake.read_all(sources), progress, workers)
    return Graph(graph)


def _shown(value: object) -> object:
    if isinstance(value, Path):
        return value.name  # Its folder may be private.
    return ",".join(value) if isinstance(value, tuple) else value
