"""Posts that must never come back. The journal keeps each one's id and a hash of its text."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from kg.corpus.model import TABLES
from kg.errors import ToxkgError, counted, listing
from kg.graph import folder, journal
from kg.holdings import Holding

TWINS = "These posts have the text of an erased one:"


def fingerprint(text: str) -> str:
    """A hash of a text, whatever its spacing."""
    return hashlib.sha256(evenly_spaced(text).encode()).hexdigest()


def evenly_spaced(text: str) -> str:
    """A text with one space between its words."""
    return " ".join(text.split())


def erased(graph: Path) -> list[list[str]]:
    """The corpus, id and fingerprint of each post that was removed from a graph."""
    return [row for entry in journal.read(graph / folder.ERASURES) for row in entry.rows]


def without(holdings: Sequence[Holding], rows: list[list[str]]) -> list[Holding]:
    """The holdings `sifted`, each with a note of any posts that still have an erased text."""
    if not rows:
        return list(holdings)
    kept = [sifted(each, rows) for each in holdings]
    if all(each.corpus.posts.is_empty() for each in kept):
        raise ToxkgError("That would leave no post. To erase them all, delete the graph's folder.")
    return [_with_twins_noted(each, rows) for each in kept if not each.corpus.posts.is_empty()]


def sifted(holding: Holding, rows: list[list[str]], *, noted: bool = True) -> Holding:
    """The holding less these posts, and less their text where it is another post's parent.

    A post is known by its corpus and id, or, should the file be renamed, by its id and text.
    """
    if not rows:
        return holding
    corpus = holding.corpus
    known, prints = {(key, mark) for _, key, mark in rows}, {mark for _, _, mark in rows}
    suspects = corpus.posts.filter(pl.col("id").is_in([key for key, _ in known]))["id", "text"]
    ids = [key for name, key, _ in rows if name == holding.name]
    ids += [key for key, text in suspects.drop_nulls().rows() if (key, fingerprint(text)) in known]
    gone = pl.Series(ids, dtype=pl.String).implode()
    tables = {name: getattr(corpus, name).filter(~pl.col("id").is_in(gone)) for name in TABLES}

    parents = corpus.posts["parent_text"].drop_nulls().unique()
    copies = pl.Series([text for text in parents if fingerprint(text) in prints], dtype=pl.String)
    is_copy = pl.col("parent_text").is_in(copies.implode()) | pl.col("parent_id").is_in(gone)
    tables["posts"] = tables["posts"].with_columns(
        parent_text=pl.when(~is_copy.fill_null(False)).then("parent_text")
    )
    notes = list(corpus.notes)
    if noted and (count := len(corpus.posts) - len(tables["posts"])):
        notes.append(f"Left out {counted(count, 'post')} with the id of an erased one.")
    return replace(holding, corpus=replace(corpus, notes=notes, **tables))


def twins(holding: Holding, rows: list[list[str]]) -> list[str]:
    """The ids of the posts that have the same text as an erased one."""
    prints = {mark for _, _, mark in rows} - {fingerprint("")}
    posts = holding.corpus.posts["id", "text"].iter_rows()
    return [key for key, text in posts if fingerprint(text) in prints]


def _with_twins_noted(holding: Holding, rows: list[list[str]]) -> Holding:
    """An export that numbers its posts afresh brings erased ones back, and the user must know."""
    notes = [note for note in holding.corpus.notes if not note.startswith(TWINS)]
    if ids := twins(holding, rows):
        notes.append(f"{TWINS} {listing(ids)}. Remove them too if they are the same post.")
    return replace(holding, corpus=replace(holding.corpus, notes=notes))
