"""The pipeline: corpora and ontologies in, a graph on disk out."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path

import polars as pl
from pyoxigraph import Literal, NamedNode

from kg.audit import ranking
from kg.audit.equation import passes
from kg.audit.groups import own_groups
from kg.audit.review import replay
from kg.audit.sampling import balanced_sample
from kg.corpus import read_corpus
from kg.corpus.rdf import CorpusTriples
from kg.downloads import license_of
from kg.graph import folder, provenance
from kg.graph.provenance import node
from kg.graph.triples import describe, iri
from kg.graph.vocabulary import GROUPS, ONTOLOGY_FOLDER
from kg.graph.writer import Writer
from kg.linking import lexicon
from kg.linking.matcher import Matcher
from kg.linking.ontology import read_ontology
from kg.linking.terms import Terms, read_terms
from kg.progress import Progress
from kg.recipe import Recipe
from kg.sensitivity import rdf as sensitivity
from kg.sensitivity.model import Model

BATCH_POSTS = 40_000
LAST_QUERIES = (
    "shortlist-missed-targets",
    "shortlist-needs-context",
    "glosses",
    "shifts",
    "totals",
)


def build(recipe: Recipe, graph: Path, progress: Progress) -> None:
    """Build beside any earlier graph, and switch to the new one once it is whole."""
    folder.check_writable(graph)
    model = Model.load(recipe.model)
    corpus_files = recipe.corpus_files(progress)
    ontology_files = recipe.ontology_files(progress)
    terms = read_terms(recipe.terms, recipe.base) if recipe.terms else Terms(b"", [], {})

    # Oxigraph and Polars release the GIL, so stages that need nothing of each other overlap.
    with (
        folder.new_build(graph) as place,
        Writer(place / folder.STORE) as writer,
        ThreadPoolExecutor(3) as background,
    ):
        run = _Stages(recipe, terms, model, writer, progress)
        preparing = background.submit(run.load_ontologies, ontology_files)
        corpora = [run.read(name, path) for name, path in corpus_files.items()]
        posts = ranking.all_posts(corpora)
        matcher = preparing.result()

        grouping = background.submit(run.find_groups, corpora)
        links = run.link(posts, matcher)
        run.infer(links)
        grouping.result()

        detecting = background.submit(run.detect_misses, posts, links, matcher)
        run.weigh_concepts(posts, links)
        storing = background.submit(run.store_posts, corpora)
        scoring = background.submit(run.score_posts, "tk:Category", "category_score")
        run.score_posts("tk:Concept", "score")
        for stage in (storing, detecting, scoring):
            stage.result()

        with progress.stage("Ranking the queues"):
            replay(writer, graph, recipe.base)
            writer.load(*background.map(writer.construct, LAST_QUERIES))
        matcher.save(place / folder.LEXICON)
        shutil.copyfile(recipe.model, place / folder.MODEL)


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

    def load_ontologies(self, files: list[Path]) -> Matcher:
        base = self.recipe.base
        with self.progress.stage("Reading ontologies"):
            ontologies = {path: read_ontology(path) for path in files}
            self.writer.load(*ontologies.values(), self.terms.ntriples)
            self.writer.load(
                self.writer.construct("concepts"),
                *(
                    provenance.of_ontology(base, path, triples, license_of(path))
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

    def read(self, name: str, path: Path) -> CorpusTriples:
        with self.progress.stage(f"Reading {path.name}"):
            corpus = read_corpus(path, self.recipe.reading, self.terms.groups)
            return CorpusTriples(corpus, name, path, self.recipe.base)

    def find_groups(self, corpora: list[CorpusTriples]) -> None:
        recipe, base, writer = self.recipe, self.recipe.base, self.writer
        ours = ["vocabulary.ttl", "groups.ttl", *([] if self.by_paper else ["gsso-groups.ttl"])]
        with self.progress.stage("Finding groups"):
            writer.load(
                *(read_ontology(ONTOLOGY_FOLDER / name) for name in ours),
                own_groups(base, self.terms.groups),
                provenance.of_dataset(base, ", ".join(each.name for each in corpora)),
                provenance.of_build(base, recipe.method, recipe.seed, asdict(recipe.reading)),
                provenance.of_file(base, f"{base}terms", "terms", recipe.terms)
                if recipe.terms
                else b"",
                sensitivity.of_model(base, self.model, recipe.model),
                *(each.description(license_of(each.path) or recipe.license) for each in corpora),
                *(each.annotations() for each in corpora),
            )
            ranked_by = "tk:scoreProperty" if self.by_paper else "tk:likelihoodProperty"
            writer.derive("tallies")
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
                    predictions = sensitivity.predictions(each, posts, self.model)
                    self.writer.load(each.posts(posts), each.votes(posts), predictions)
                    advance(len(posts))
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

    def score_posts(self, over: str, stored_as: str) -> None:
        with self.progress.stage(f"Working out each post's {stored_as.replace('_', ' ')}"):
            for values in passes(self.writer.lookup("scored-groups"), stored_as):
                self.writer.derive("scores", over=[node(over)], **values)
