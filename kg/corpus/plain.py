"""A plain table: the text, and any of an id, targets, a parent and a toxicity."""

import polars as pl

from kg.corpus import cells
from kg.corpus.model import Corpus, ReadOptions
from kg.corpus.posts import read_posts
from kg.corpus.sheet import Sheet
from kg.corpus.targets import NONE
from kg.graph.vocabulary import IDENTITY_GROUPS

TARGETS_COLUMNS = ("targets", "target_groups")


def read(sheet: Sheet, options: ReadOptions) -> Corpus:
    """Read a table that has none of the published layouts."""
    posts = read_posts(sheet, options)
    if "toxicity" in sheet.cells.columns:
        posts = posts.with_columns(cells.shares(sheet, "toxicity"))
    return with_targets(Corpus(layout="plain", posts=posts), sheet, options)


def with_targets(corpus: Corpus, sheet: Sheet, options: ReadOptions) -> Corpus:
    """Take the corpus's targets from a column of names, if the sheet has one."""
    column = sheet.find(options.targets_column, TARGETS_COLUMNS)
    if column is None:
        return corpus
    name = pl.element().str.strip_chars(" \t\u00a0[]'\"")
    names = cells.present(sheet, column).fill_null("").str.extract_all(r"[^;,|\r\n]+")
    names = names.list.eval(name.filter(name != "")).list.unique(maintain_order=True)
    given = corpus.posts.select("id", target=names, share=1.0).explode("target")
    spells_none = (given["target"].str.to_lowercase() == NONE).any()
    # Where "none" is written out, an empty cell must mean something else: nobody looked.
    annotated = names.list.len() > 0 if spells_none else pl.lit(True)
    corpus.posts = corpus.posts.with_columns(
        annotated=annotated,
        not_asked=pl.lit(None, pl.List(pl.String)),
        target_annotators=pl.lit(None, pl.Int64),
    )
    corpus.targets = given
    corpus.asked_groups = IDENTITY_GROUPS
    return corpus
