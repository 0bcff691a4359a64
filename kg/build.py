"""The pipeline: corpora and ontologies in, a graph on disk out."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import polars as pl
from pyoxigraph import Literal, NamedNode

from kg import holdings
from kg.audit import counting, lookalikes, ranking, scoring
from kg.audit.batches import mention_triples
from kg.audit.groups import own_groups
from kg.audit.labels import with_membership
from kg.audit.review import replay
from kg.audit.sampling import balanced_sample
from kg.corpus.rdf import CorpusTriples
from kg.erasures import erased, without
from kg.graph import folder, provenance
from kg.graph.provenance import Origin, node
from kg.graph.triples import describe, iri
from kg.graph.vocabulary import ONTOLOGY_FOLDER, segment
from kg.graph.writer import Writer
from kg.holdings import Holding
from kg.linking.matcher import Matcher
from kg.linking.ontology import read_ontology
from kg.linking.preparing import load_ontologies
from kg.linking.terms import Terms, read_terms
from kg.progress import Progress
from kg.recipe import Recipe
from kg.sensitivity import prediction
from kg.sensitivity import rdf as sensitivity
from kg.sensitivity.model import Model
from kg.workers import HERE, Workers

BATCH_POSTS = 40_000
LAST_QUERIES = (
    "shortlist-missed-targets",
    "shortlist-needs-context",
    "shortlist-predicted-groups",
    "concept-misses",
    "unsupported",
    "uncovered",
    "glosses",
    "shifts",
    "totals",
)


def terms_of(recipe: Recipe) -> Terms:
    """The user's own terms and groups, if there are any."""
    return read_terms(recipe.terms, recipe.base) if recipe.terms else Terms(b"", [], {})


def fill(
    place: Path,
    graph: Path,
    recipe: Recipe,
    read: Callable[[], list[Holding]],
    progress: Progress,
    workers: Workers = HERE,
) -> None:
    """Make a whole build in the empty folder `place`, of the corpora that `read` gives."""
    held = _make_store(
        place, graph, recipe, lambda: without(read(), erased(graph)), progress, workers
    )
    recipe.save(place / folder.INPUTS)
    holdings.save(held, place / folder.INPUTS)
    # Frequencies and scores depend on every post, so no filter could limit a query to one corpus.
    for each in held if len(held) > 1 else []:
        with progress.stage(f"Building {each.name} by itself"):
            alone = place / folder.ALONE / segment(each.name)
            alone.mkdir(parents=True)
            _make_store(alone, graph, recipe, [each].copy, Progress(), workers)


def _make_store(
    place: Path,
    graph: Path,
    recipe: Recipe,
    read: Callable[[], list[Holding]],
    progress: Progress,
    workers: Workers,
) -> list[Holding]:
    model = Model.load(recipe.model)
    # Oxigraph and Polars release the GIL, so stages that need nothing of each other overlap.
    with Writer(place / folder.STORE) as writer, ThreadPoolExecutor(3) as background:
        run = _Stages(recipe, terms_of(recipe), model, writer, progress, workers)
        preparing = background.submit(run.load_ontologies)
        held = read()
        corpora = [CorpusTriples(h.corpus, h.name, h.origins, recipe.base) for h in held]
        posts = ranking.all_posts(corpora)
        if not run.by_paper and posts["annotated"].any():
            # Importing scikit-learn takes a quarter of a small build, so it starts early.
            background.submit(import_module, "kg.audit.detector")
        matcher = preparing.result()

        grouping = background.submit(run.find_groups, corpora, posts)
        links = run.link(posts, matcher)
        run.infer(links)
        posts = grouping.result()

        detecting = background.submit(run.detect_misses, posts, links, matcher)
        run.weigh_concepts(posts, links)
        storing = background.submit(run.store_posts, corpora)
        run.score_posts(posts, links)
        for stage in (storing, detecting):
            stage.result()

        with progress.stage("Compacting the store"):
            writer.store.optimize()  # Which makes most queries two to four times as quick.
        with progress.stage("Ranking the queues"):
            replay(writer, graph, recipe.base)
            writer.load(*background.map(writer.construct, LAST_QUERIES))
    matcher.save(place / folder.LEXICON)
    return held


@dataclass(frozen=True)
class _Stages:
    """The stages of one build, in the order in which they start."""

    recipe: Recipe
    terms: Terms
    model: Model
    writer: Writer
    progress: Progress
    workers: Workers

    @property
    def by_paper(self) -> bool:
        return self.recipe.method == "paper"

    def load_ontologies(self) -> Matcher:
        files, base = self.recipe.ontology_files(), self.recipe.base
        with self.progress.stage("Reading ontologies"):
            return load_ontologies(self.writer, files, self.terms, base, self.by_paper)

    def find_groups(self, corpora: list[CorpusTriples], posts: pl.DataFrame) -> pl.DataFrame:
        recipe, base, writer = self.recipe, self.recipe.base, self.writer
        ours = ["vocabulary.ttl", "groups.ttl", *([] if self.by_paper else ["gsso-groups.ttl"])]
        with self.progress.stage("Finding groups"):
            writer.load(
                *(read_ontology(ONTOLOGY_FOLDER / name) for name in ours),
                own_groups(base, self.terms.groups),
                provenance.of_dataset(base, ", ".join(each.name for each in corpora)),
                provenance.of_build(base, recipe.method, recipe.seed, recipe.options),
                provenance.of_file(base, f"{base}terms", "terms", Origin.of(recipe.terms))
                if recipe.terms
                else b"",
                sensitivity.of_model(base, self.model, recipe.model),
                *(each.description() for each in corpora),
                *map(lookalikes.of_corpus, corpora),
            )
            batches = (batch for each in corpora for batch in each.batches(BATCH_POSTS))
            writer.load_all(self.workers.map(_annotation_triples, None, batches))
            ranked_by = "tk:scoreProperty" if self.by_paper else "tk:likelihoodProperty"
            writer.load(
                writer.construct("groups"), writer.construct("ranked-by", kind=[node(ranked_by)])
            )
            if self.by_paper:
                sample = balanced_sample(writer.iris("members"), recipe.seed)
                drawn = {"tk:sampledFor": iri(pl.col("group"))}
                writer.load(describe(sample, iri(pl.col("post")), drawn))
            writer.derive("group-sizes")
            return with_membership(writer, posts)

    def link(self, posts: pl.DataFrame, matcher: Matcher) -> pl.DataFrame:
        batches = list(posts.select("post", "text").with_row_index("row").iter_slices(BATCH_POSTS))
        found: list[pl.DataFrame] = []
        with self.progress.stage("Linking", len(posts)) as advance:

            def mentions() -> Iterator[bytes]:
                for links, triples in self.workers.map(_links, matcher, batches):
                    advance(len(batches[len(found)]))
                    found.append(links)
                    yield triples

            self.writer.load_all(mentions())
        return pl.concat(found)

    def infer(self, links: pl.DataFrame) -> None:
        with self.progress.stage("Inferring links"):
            mentioned = map(NamedNode, links["concept"].unique())
            whole = [Literal(not self.by_paper)]
            self.writer.derive("ancestors", concept=mentioned, whole_ancestry=whole)

    def store_posts(self, corpora: list[CorpusTriples]) -> None:
        for each in corpora:
            posts = prediction.predictors(each.corpus.posts, each.corpus, self.recipe.text_only)
            with self.progress.stage("Predicting sensitivity", len(posts)) as advance:
                predicted = prediction.predict(self.model, posts, advance, self.workers)
            with self.progress.stage("Storing posts", len(posts)) as advance:
                parts = list(predicted.iter_slices(BATCH_POSTS))
                batches = zip(each.batches(BATCH_POSTS), parts, strict=True)
                written = self.workers.map(_post_triples, None, batches)
                for part, triples in zip(parts, written, strict=True):
                    self.writer.load(triples)
                    advance(len(part))
                self.writer.load(sensitivity.chances(each))
        self.writer.derive("context")
        self.writer.derive("excess-delta")

    def detect_misses(self, posts: pl.DataFrame, links: pl.DataFrame, matcher: Matcher) -> None:
        if not self.by_paper:
            with self.progress.stage("Looking for missed targets"):
                base, seed = self.recipe.base, self.recipe.seed
                ranking.rank_by_detector(self.writer, posts, links, matcher, base, seed)

    def weigh_concepts(self, posts: pl.DataFrame, links: pl.DataFrame) -> None:
        with self.progress.stage("Counting concepts"):
            counting.store_frequencies(self.writer, posts, links)
            self.writer.load(*map(self.writer.construct, ("weights", "standings")))
            if self.by_paper:
                ranking.rank_by_equation(self.writer, posts, links, self.recipe.base)

    def score_posts(self, posts: pl.DataFrame, links: pl.DataFrame) -> None:
        with self.progress.stage("Scoring posts"):
            scoring.store_scores(self.writer, posts, links, self.recipe.base)


# The work on one batch of posts, which a cluster's workers may do.


def _annotation_triples(_: None, batch: CorpusTriples) -> bytes:
    return batch.annotations()


def _links(matcher: Matcher, posts: pl.DataFrame) -> tuple[pl.DataFrame, bytes]:
    links = matcher.link(posts["text"])
    return links.with_columns(pl.col("row") + posts["row"][0]), mention_triples(
        links, posts["post"]
    )


def _post_triples(_: None, batch: tuple[CorpusTriples, pl.DataFrame]) -> bytes:
    source, predicted = batch
    predicted = predicted.with_columns(source.corpus.posts["id"])
    return source.posts() + sensitivity.predictions(source.base, source.post(), predicted)
