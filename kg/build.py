"""The pipeline: corpora and ontologies in, a graph on disk out."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

import polars as pl
from pyoxigraph import Literal, NamedNode

from kg.audit.sampling import balanced_sample
from kg.corpus import read_corpus
from kg.corpus.rdf import CorpusTriples
from kg.downloads import license_of
from kg.graph import folder, provenance
from kg.graph.provenance import node
from kg.graph.triples import describe, iri
from kg.graph.vocabulary import ONTOLOGY_FOLDER
from kg.graph.writer import Writer
from kg.linking import lexicon
from kg.linking.matcher import Matcher
from kg.linking.ontology import read_ontology
from kg.progress import Progress
from kg.recipe import Recipe
from kg.sensitivity import rdf as sensitivity
from kg.sensitivity.model import Model

BATCH_POSTS = 20_000


def build(recipe: Recipe, graph: Path, progress: Progress) -> None:
    """Build beside any earlier graph, and switch to the new one once it is whole."""
    folder.check_writable(graph)
    model = Model.load(recipe.model)
    corpus_files = recipe.corpus_files(progress)
    ontology_files = recipe.ontology_files(progress)

    # Oxigraph and Polars release the GIL, so stages that need nothing of each other overlap.
    with (
        folder.new_build(graph) as place,
        Writer(place / folder.STORE) as writer,
        ThreadPoolExecutor(2) as background,
    ):
        preparing = background.submit(_load_ontologies, writer, recipe, ontology_files, progress)
        corpora = [_read(recipe, name, path, progress) for name, path in corpus_files.items()]
        matcher = preparing.result()

        grouping = background.submit(_find_groups, writer, recipe, corpora, model, progress)
        mentioned = _link(writer, corpora, matcher, progress)
        storing = background.submit(_store_posts, writer, corpora, model, progress)
        _infer(writer, recipe, mentioned, progress)
        grouping.result()

        _weigh_concepts(writer, progress)
        comparing = background.submit(_compare_concepts, writer, progress)
        _score_posts(writer, progress)
        comparing.result()
        storing.result()

        with progress.stage("Ranking the queues"):
            totalling = background.submit(writer.derive, "totals")
            writer.derive("shortlist-missed-targets")
            totalling.result()
        matcher.save(place / folder.LEXICON)
        shutil.copyfile(recipe.model, place / folder.MODEL)


def _load_ontologies(
    writer: Writer, recipe: Recipe, files: list[Path], progress: Progress
) -> Matcher:
    with progress.stage("Reading ontologies"):
        ontologies = {path: read_ontology(path) for path in files}
        writer.load(*ontologies.values())
        writer.derive("concepts")
        names = writer.select("names").frame()
        writer.load(
            *(
                provenance.of_ontology(recipe.base, path, triples, license_of(path))
                for path, triples in ontologies.items()
            )
        )
        if recipe.method == "paper":
            return Matcher(lexicon.every_name(names), overlapping=True)
        return Matcher(lexicon.unambiguous_names(names), overlapping=False)


def _read(recipe: Recipe, name: str, path: Path, progress: Progress) -> CorpusTriples:
    with progress.stage(f"Reading {path.name}"):
        return CorpusTriples(read_corpus(path, recipe.reading), name, path, recipe.base)


def _find_groups(
    writer: Writer, recipe: Recipe, corpora: list[CorpusTriples], model: Model, progress: Progress
) -> None:
    with progress.stage("Finding groups"):
        writer.load(
            read_ontology(ONTOLOGY_FOLDER / "vocabulary.ttl"),
            read_ontology(ONTOLOGY_FOLDER / "groups.ttl"),
            provenance.of_dataset(recipe.base, ", ".join(each.name for each in corpora)),
            provenance.of_build(recipe.base, recipe.method, recipe.seed, asdict(recipe.reading)),
            sensitivity.of_model(recipe.base, model, recipe.model),
            *(each.description(license_of(each.path) or recipe.license) for each in corpora),
        )
        for each in corpora:
            writer.load(each.annotations())
        writer.derive("tallies")
        writer.derive("groups")
        if recipe.method == "paper":
            sample = balanced_sample(writer.select("members").frame(), recipe.seed)
            drawn = {"tk:sampledFor": iri(pl.col("group"))}
            writer.load(describe(sample, iri(pl.col("post")), drawn))
        writer.derive("group-sizes")


def _link(
    writer: Writer, corpora: list[CorpusTriples], matcher: Matcher, progress: Progress
) -> set[str]:
    mentioned: set[str] = set()
    with progress.stage("Linking", _size(corpora)) as advance:
        for each in corpora:
            for posts in each.corpus.posts.iter_slices(BATCH_POSTS):
                links = matcher.link(posts["text"])
                links = links.with_columns(posts["id"].gather(links["row"]))
                writer.load(describe(links, each.post(), {"tk:mentions": iri(pl.col("concept"))}))
                mentioned.update(links["concept"].unique())
                advance(len(posts))
    return mentioned


def _store_posts(
    writer: Writer, corpora: list[CorpusTriples], model: Model, progress: Progress
) -> None:
    with progress.stage("Storing posts and predicting sensitivity", _size(corpora)) as advance:
        for each in corpora:
            for posts in each.corpus.posts.iter_slices(BATCH_POSTS):
                writer.load(each.posts(posts), sensitivity.predictions(each, posts, model))
                advance(len(posts))
            writer.load(each.votes(), sensitivity.chances(each))
        writer.derive("context")
        writer.derive("shortlist-needs-context")


def _infer(writer: Writer, recipe: Recipe, mentioned: set[str], progress: Progress) -> None:
    with progress.stage("Inferring links"):
        writer.derive(
            "ancestors",
            concept=map(NamedNode, mentioned),
            whole_ancestry=[Literal(recipe.method != "paper")],
        )
        writer.derive("categories")


def _weigh_concepts(writer: Writer, progress: Progress) -> None:
    with progress.stage("Counting concepts"):
        writer.derive("frequencies")
        writer.derive("weights")


def _compare_concepts(writer: Writer, progress: Progress) -> None:
    with progress.stage("Comparing groups"):
        writer.derive("standings")
        writer.derive("evidence")
        writer.derive(
            "scores", over=[node("tk:Category")], stored_as=[node("tk:categoryScoreProperty")]
        )


def _score_posts(writer: Writer, progress: Progress) -> None:
    with progress.stage("Scoring posts"):
        writer.derive("scores")


def _size(corpora: list[CorpusTriples]) -> int:
    return sum(len(each.corpus.posts) for each in corpora)
