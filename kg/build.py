"""The pipeline: corpora and ontologies in, a graph on disk out."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from pyoxigraph import Literal, NamedNode

from kg import holdings
from kg.audit import lookalikes, ranking, scoring
from kg.audit.groups import own_groups
from kg.audit.review import replay
from kg.audit.sampling import balanced_sample
from kg.corpus.rdf import CorpusTriples
from kg.erasures import erased, without
from kg.graph import folder, provenance
from kg.graph.provenance import Origin, node
from kg.graph.triples import describe, iri
from kg.graph.vocabulary import GROUPS, ONTOLOGY_FOLDER, segment
from kg.graph.writer import Writer
from kg.holdings import Holding
from kg.linking import lexicon
from kg.linking.matcher import Matcher
from kg.linking.ontology import read_ontology
from kg.linking.terms import Terms, read_terms
from kg.progress import Progress
from kg.recipe import Recipe
from kg.sensitivity import prediction
from kg.sensitivity import rdf as sensitivity
from kg.sensitivity.model import Model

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
    place: Path, graph: Path, recipe: Recipe, read: Callable[[], list[Holding]], progress: Progress
) -> None:
    """Make a whole build in the empty folder `place`, of the corpora that `read` gives."""
    held = _make_store(place, graph, recipe, lambda: without(read(), erased(graph)), progress)
    recipe.save(place / folder.INPUTS)
    holdings.save(held, place / folder.INPUTS)
    # Frequencies and scores depend on every post, so no filter could limit a query to one corpus.
    for each in held if len(held) > 1 else []:
        with progress.stage(f"Building {each.name} by itself"):
            alone = place / folder.ALONE / segment(each.name)
            alone.mkdir(parents=True)
            _make_store(alone, graph, recipe, [each].copy, Progress())


def _make_store(
    place: Path, graph: Path, recipe: Recipe, read: Callable[[], list[Holding]], progress: Progress
) -> list[Holding]:
    model = Model.load(recipe.model)
    # Oxigraph and Polars release the GIL, so stages that need nothing of each other overlap.
    with Writer(place / folder.STORE) as writer, ThreadPoolExecutor(3) as background:
        run = _Stages(recipe, terms_of(recipe), model, writer, progress)
        preparing = background.submit(run.load_ontologies)
        held = read()
        corpora = [CorpusTriples(h.corpus, h.name, h.origins, recipe.base) for h in held]
        posts = ranking.all_posts(corpora)
        matcher = preparing.result()

        grouping = background.submit(run.find_groups, corpora)
        links = run.link(posts, matcher)
        run.infer(links)
        grouping.result()

        detecting = background.submit(run.detect_misses, posts, links, matcher)
        run.weigh_concepts(posts, links)
        storing = background.submit(run.store_posts, corpora)
        run.score_posts(corpora, links)
        for stage in (storing, detecting):
            stage.result()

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

    @property
    def by_paper(self) -> bool:
        return self.recipe.method == "paper"

    def load_ontologies(self) -> Matcher:
        base, files = self.recipe.base, self.recipe.ontology_files()
        with self.progress.stage("Reading ontologies"):
            ontologies = {path: read_ontology(path) for path in files}
            self.writer.load(*ontologies.values(), self.terms.ntriples)
            self.writer.load(
                self.writer.construct("concepts"),
                *(
                    provenance.of_ontology(base, path, triples, files[path])
                    for path, triples in ontologies.items()
                ),
            )
            names = self.writer.select("names").frame()
            if self.by_paper:
                return Matcher(lexicon.every_name(names), overlapping=True)
            kept = lexicon.unambiguous_names(
                names, excluded=self.terms.excluded, trusted=(f"{base}term/",)
            )
            return Matcher(kept, overlapping=False)

    def find_groups(self, corpora: list[CorpusTriples]) -> None:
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
                *(each.annotations() for each in corpora),
                *map(lookalikes.of_corpus, corpora),
            )
            ranked_by = "tk:scoreProperty" if self.by_paper else "tk:likelihoodProperty"
            writer.load(
                writer.construct("groups"), writer.construct("ranked-by", kind=[node(ranked_by)])
            )
            if self.by_paper:
                members = writer.select("members", group=[node(f"group:{g}") for g in GROUPS])
                sample = balanced_sample(members.frame(), recipe.seed)
                drawn = {"tk:sampledFor": iri(pl.col("group"))}
                writer.load(describe(sample, iri(pl.col("post")), drawn))
            writer.derive("group-sizes")

    def link(self, posts: pl.DataFrame, matcher: Matcher) -> pl.DataFrame:
        batches = []
        with self.progress.stage("Linking", len(posts)) as advance:
            for start in range(0, len(posts), BATCH_POSTS):
                texts = posts["text"].slice(start, BATCH_POSTS)
                links = matcher.link(texts).with_columns(pl.col("row") + start)
                mentions = links.with_columns(posts["post"].gather(links["row"]))
                self.writer.load(
                    describe(mentions, pl.col("post"), {"tk:mentions": iri(pl.col("concept"))})
                )
                batches.append(links)
                advance(len(texts))
        return pl.concat(batches)

    def store_posts(self, corpora: list[CorpusTriples]) -> None:
        total = sum(len(each.corpus.posts) for each in corpora)
        with self.progress.stage("Storing posts and predicting sensitivity", total) as advance:
            for each in corpora:
                for posts in each.corpus.posts.iter_slices(BATCH_POSTS):
                    known = prediction.predictors(posts, each.corpus, self.recipe.text_only)
                    predicted = known.hstack(prediction.predict(self.model, known, advance))
                    predictions = sensitivity.predictions(each.base, each.post(), predicted)
                    self.writer.load(each.posts(posts), each.votes(posts), predictions)
                self.writer.load(sensitivity.chances(each))
            self.writer.derive("context")
            self.writer.derive("excess-delta")

    def infer(self, links: pl.DataFrame) -> None:
        with self.progress.stage("Inferring links"):
            mentioned = map(NamedNode, links["concept"].unique())
            whole = [Literal(not self.by_paper)]
            self.writer.derive("ancestors", concept=mentioned, whole_ancestry=whole)

    def detect_misses(self, posts: pl.DataFrame, links: pl.DataFrame, matcher: Matcher) -> None:
        if not self.by_paper:
            with self.progress.stage("Looking for missed targets"):
                base, seed = self.recipe.base, self.recipe.seed
                ranking.rank_by_detector(self.writer, posts, links, matcher, base, seed)

    def weigh_concepts(self, posts: pl.DataFrame, links: pl.DataFrame) -> None:
        with self.progress.stage("Counting concepts"):
            self.writer.derive("frequencies")
            self.writer.load(*map(self.writer.construct, ("weights", "standings")))
            if self.by_paper:
                ranking.rank_by_equation(self.writer, posts, links, self.recipe.base)

    def score_posts(self, corpora: list[CorpusTriples], links: pl.DataFrame) -> None:
        with self.progress.stage("Scoring posts"):
            scoring.store_scores(self.writer, corpora, links)
