"""An open graph."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import polars as pl

from kg import keeping
from kg.api.arguments import Source, checked_license, several
from kg.audit.findings import findings, gaps
from kg.audit.review import QUEUE_ROWS, SAMPLE_SIZE, THRESHOLD
from kg.audit.review.amending import Outcome
from kg.audit.review.corrected import corrected_table, export_corrected
from kg.audit.review.handouts import export_queue
from kg.audit.review.sample import draw_sample
from kg.audit.review.scores import import_scores
from kg.audit.review.verdicts import import_verdicts
from kg.corpus import ReadOptions
from kg.export import export
from kg.graph import checking, folder
from kg.graph.backend import CHUNK_KILOBYTES
from kg.graph.queries import Argument
from kg.graph.reader import Reader
from kg.graph.results import Table
from kg.holdings import CorpusSource
from kg.linking.matcher import Matcher, Mention
from kg.lookups.annotate import annotate
from kg.lookups.concepts import Concepts
from kg.lookups.posts import describe_post, find_post
from kg.lookups.threads import walk_thread
from kg.progress import Progress
from kg.recipe import Recipe
from kg.sensitivity.model import Model
from kg.workers import workers_at

if TYPE_CHECKING:
    from kg.publish import Publication


class Graph:
    """A graph as it was when it was opened, or last changed through this object."""

    def __init__(self, path: Source) -> None:
        self.reader = Reader(path)

    @property
    def path(self) -> Path:
        """The graph's folder. One that was opened at a URL has none, and cannot be changed."""
        return self.reader.on_disk.location

    def query(self, name: str, /, *, limit: int | None = None, **params: Argument) -> pl.DataFrame:
        """Run a stored query. Returns every row, or the first `limit`."""
        return self.reader.table(name, params, limit=limit).frame()

    def sparql(self, query: str, *, corpus: str | None = None) -> pl.DataFrame:
        """Run your own SPARQL. Our prefixes are declared; SERVICE and updates are refused."""
        return Table.of(self.reader.of_corpus(corpus).run(query)).frame()

    def post(self, post_id: str | int, *, corpus: str | None = None) -> dict[str, Any]:
        """One post's text, parent, annotations, concepts, scores and sensitivity."""
        return describe_post(self.reader, self.matcher, str(post_id), corpus)

    def thread(self, post_id: str | int, *, corpus: str | None = None) -> Iterator[dict[str, Any]]:
        """The posts of the thread that a post is in, in reading order, each with its depth."""
        return walk_thread(self.reader, find_post(self.reader, str(post_id), corpus)[0])

    def concept(self, iri: str) -> dict[str, Any]:
        """One concept's names, definition, ancestors and frequency in each group."""
        return self.concepts.describe(iri)

    def search_concepts(self, name: str) -> pl.DataFrame:
        """The concepts that have a name like this, the closest first."""
        return self.concepts.search(name)

    def annotate(self, texts: Sequence[str]) -> list[dict[str, Any]]:
        """Link and score new texts as this graph's build would, without storing them."""
        texts = [texts] if isinstance(texts, str) else texts
        return annotate(self.reader, self.concepts, self.matcher, self._model, texts)

    def mentions(self, text: str) -> list[Mention]:
        """The names that this graph's matcher finds in any text."""
        return self.matcher.mentions(text)

    def findings(self) -> list[str]:
        """The main results, in sentences."""
        return findings(self.reader)

    def gaps(self) -> list[str]:
        """The results that the corpora cannot support, and why."""
        return gaps(self.reader)

    def export(
        self,
        path: Source,
        *,
        format: str | None = None,
        inferred: bool = False,
        spans: bool = False,
        text: bool = True,
        annotators: bool = True,
        ontologies: bool = False,
    ) -> None:
        """Write the graph as RDF. The options are those of `toxkg export`."""
        export(
            self.reader,
            Path(path),
            format=format,
            inferred=inferred,
            spans=spans,
            text=text,
            annotators=annotators,
            ontologies=ontologies,
        )

    def publish(
        self,
        url: str,
        *,
        replace: bool = False,
        endpoint: str | None = None,
        chunk_size: int = CHUNK_KILOBYTES,
        progress: Progress | None = None,
    ) -> "Publication":
        """Load the graph into an external store. The options are those of `toxkg publish`."""
        from kg.publish import publish  # Its HTTP clients are slow to import.

        return publish(
            self.reader,
            url,
            replace=replace,
            endpoint_url=endpoint,
            chunk_kilobytes=chunk_size,
            progress=progress or Progress(),
        )

    def export_queue(
        self, queue: str, path: Source, /, *, limit: int = QUEUE_ROWS, **params: Argument
    ) -> int:
        """Write the head of a queue as .xlsx or as Label Studio's .json. Returns its length."""
        return export_queue(self.reader, queue, Path(path), limit, params)

    def draw_sample(
        self,
        path: Source,
        *,
        size: int = SAMPLE_SIZE,
        seed: int = 0,
        groups: str | Sequence[str] | None = None,
    ) -> Outcome:
        """Write and record a random sample, whose verdicts will give `missed-share`."""
        with self._changing():
            return draw_sample(self.path, Path(path), size=size, seed=seed, groups=groups)

    def import_verdicts(self, path: Source, *, reviewer: str | None = None) -> Outcome:
        """Add the verdicts in a reviewed file: all of them, or none if any row is wrong."""
        with self._changing():
            return import_verdicts(self.path, Path(path), reviewer)

    def corrected(self, path: Source | None = None, *, corpus: str | None = None) -> pl.DataFrame:
        """The posts with their confirmed groups added, also written to any .csv or .xlsx `path`."""
        if path is None:
            return corrected_table(self.reader, corpus)
        return export_corrected(self.reader, Path(path), corpus)

    def import_scores(
        self,
        path: Source,
        *,
        name: str | None = None,
        threshold: float = THRESHOLD,
        corpus: str | None = None,
        id_column: str | None = None,
        score_column: str | None = None,
    ) -> Outcome:
        """Add a classifier's scores. The options are those of `toxkg scores import`."""
        with self._changing():
            return import_scores(
                self.path,
                Path(path),
                name=name,
                threshold=threshold,
                corpus=corpus,
                id_column=id_column,
                score_column=score_column,
            )

    def add(
        self,
        sources: CorpusSource | Sequence[CorpusSource],
        *,
        corpus: str | None = None,
        license: str | None = None,
        cluster: str | None = None,
        progress: Progress | None = None,
        **reading: Any,
    ) -> None:
        """Put new posts or annotations into the graph. The options are those of `toxkg add`."""
        options, license = ReadOptions.of(reading), checked_license(license)
        progress = progress or Progress()
        with workers_at(cluster) as workers, self._changing():
            keeping.add(self.path, several(sources), corpus, options, license, progress, workers)

    def remove(
        self,
        ids: str | int | Sequence[str | int],
        *,
        corpus: str | None = None,
        progress: Progress | None = None,
    ) -> int:
        """Erase posts for good. Returns how many other posts have the same text, and keep it."""
        with self._changing():
            keys = [str(each) for each in several(ids)]
            return keeping.remove(self.path, keys, corpus, progress or Progress())

    def info(self) -> dict[str, Any]:
        """What the graph holds and what it came from."""
        return checking.info(self.path)

    def check(self) -> list[str]:
        """Everything that is wrong with the graph's files: nothing, if they are sound."""
        return checking.check(self.path)

    def close(self) -> None:
        """Let a later build delete this one's files."""
        self.reader.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Graph({folder.shown(self.reader.backend.location)!r})"

    @contextmanager
    def _changing(self) -> Iterator[None]:
        """Let go of the build, so that the change can delete it, and then open the current one."""
        path = self.path
        self.close()
        try:
            yield
        finally:
            self.__dict__ = vars(Graph(path))  # Which also drops the cached properties.

    @cached_property
    def matcher(self) -> Matcher:
        """The matcher that linked the graph's posts."""
        return Matcher.load(self.reader.backend.files(folder.LEXICON))

    @cached_property
    def concepts(self) -> Concepts:
        """The index of its concepts."""
        return Concepts(self.reader)

    @cached_property
    def _model(self) -> Model:
        return Model.load(Recipe.load(self.reader.backend.files(folder.INPUTS)).model)


def open_graph(path: Source) -> Graph:
    """Open the graph in a folder, or the one that was published at an endpoint's URL."""
    return Graph(path)
