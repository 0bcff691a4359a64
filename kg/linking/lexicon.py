"""From an ontology's names to the ones that the matcher looks for."""

import runpy
from importlib.util import find_spec
from pathlib import Path

import polars as pl

from kg.graph.vocabulary import ONTOLOGY_FOLDER, PREFIXES
from kg.linking.words import keys

# How surely a name of each kind means its concept: a judgement, not a fitted value.
# When a concept has the same name twice, the earlier kind is the one reported.
WEIGHTS = {
    "label": 1.0,
    "alternate name": 1.0,
    "exact synonym": 1.0,
    "synonym": 0.9,
    "hidden label": 1.0,
    "narrow synonym": 0.8,
    "replaces": 0.8,
    "broad synonym": 0.6,
    "related synonym": 0.4,
    "short name": 0.4,
}
KINDS = list(WEIGHTS)
# GSSO's authors advise against relying on these two.
WEAK_KINDS = ["related synonym", "short name"]
SHORTEST_NAME = 3


def every_name(names: pl.DataFrame) -> pl.DataFrame:
    """The paper's lexicon: each name's key, concept, spelling and kind."""
    return (
        names.cast(pl.String)
        .with_columns(key=keys(pl.col("name")), weight=1.0)
        .filter(pl.col("key").str.contains(r"[\p{L}\p{N}]"))
        .sort("key", "concept", pl.col("kind").cast(pl.Enum(KINDS)), "name")
        .unique(["key", "concept"], keep="first", maintain_order=True)
    )


def unambiguous_names(names: pl.DataFrame) -> pl.DataFrame:
    """The default lexicon: names that seldom mean something else.

    Rows without a concept are everyday phrases, which mask the names inside them.
    """
    key, name = pl.col("key"), pl.col("name")
    joined = names.filter(name.str.contains(r"\w-\w")).with_columns(name.str.replace_all("-", ""))
    is_acronym = name.str.contains(r"^\p{Lu}{2,4}s?$") & ~key.str.contains("lgb|glb")
    is_ambiguous = (
        pl.col("kind").is_in(WEAK_KINDS)
        | is_acronym
        | (key.str.count_matches(r"\p{L}") < SHORTEST_NAME)
        | key.str.split(" ").list.eval(pl.element().is_in(_function_words())).list.all()
        | key.is_in(_phrases("ambiguous-names.txt").implode())
    )
    is_ours = pl.col("concept").str.starts_with(PREFIXES["term"])
    lexicon = every_name(pl.concat([names, joined])).filter(is_ours | ~is_ambiguous)
    lexicon = lexicon.with_columns(weight=pl.col("kind").replace_strict(WEIGHTS))
    masks = _phrases("not-identities.txt").to_frame().join(lexicon, on="key", how="anti")
    return pl.concat([lexicon, masks], how="diagonal")


def _phrases(filename: str) -> pl.Series:
    lines = (ONTOLOGY_FOLDER / filename).read_text(encoding="utf-8").splitlines()
    phrases = [line for line in lines if line and not line.startswith("#")]
    return pl.select(key=keys(pl.lit(pl.Series(phrases))).unique().sort()).to_series()


def _function_words() -> list[str]:
    # Importing spaCy to reach this one list would add up to two seconds to every build.
    spacy = find_spec("spacy")
    assert spacy and spacy.origin
    module = Path(spacy.origin).parent / "lang" / "en" / "stop_words.py"
    return sorted(runpy.run_path(str(module))["STOP_WORDS"])
