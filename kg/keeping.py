"""Adding to a graph and erasing from it. Both build it again from what its last build kept."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from kg import erasures, holdings
from kg.audit.review.verdicts import Verdict
from kg.build import fill, terms_of
from kg.corpus import ReadOptions, is_annotations_only
from kg.errors import NotFoundError, ToxkgError, listing
from kg.graph import folder, journal
from kg.holdings import CorpusSource, Holding, Intake
from kg.progress import Progress
from kg.recipe import Recipe
from kg.workers import Workers

SHORTEST_QUOTE = 20  # Characters. A note may hold a shorter text, such as "no", by chance.


def add(
    graph: Path,
    sources: Sequence[CorpusSource],
    corpus: str | None,
    options: ReadOptions,
    license: str | None,
    progress: Progress,
    workers: Workers,
) -> None:
    """Put posts or annotations into the corpus of that name, which may be a new one."""
    folder.current_build(graph)  # Or a mistyped path would become a new graph.
    with folder.new_build(graph) as place:
        recipe, kept = _kept(graph)
        sift = partial(erasures.sifted, rows=erasures.erased(graph))
        intake = Intake(options, license, terms_of(recipe).groups, progress, sift)
        held = {each.name: each for each in kept}
        for source in map(intake.locate, sources):
            name = corpus or _home_of(source, list(held), options)
            held[name] = (
                intake.add(held[name], source) if name in held else intake.read(name, source)
            )
        fill(place, graph, recipe, lambda: list(held.values()), progress, workers)


def remove(graph: Path, ids: Sequence[str], corpus: str | None, progress: Progress) -> int:
    """Erase posts for good. Returns how many others have the same text, and so keep it on disk."""
    folder.current_build(graph)
    with folder.new_build(graph) as place:
        recipe, kept = _kept(graph)
        earlier = erasures.erased(graph)
        rows = _find(kept, ids, corpus, earlier)
        sifted = [erasures.sifted(each, earlier + rows, noted=False) for each in kept]
        left = erasures.without(sifted, earlier + rows)
        _forget_notes(graph, kept, left, earlier + rows)
        folder.condemn(graph, spared=place)
        # From this record on, any later build finishes the job if this one is killed.
        if new := [row for row in rows if row not in earlier]:
            listed = hashlib.sha256("\n".join(ids).encode()).hexdigest()
            entry = journal.Entry(by=journal.user(), file="", sha256=listed, rows=new)
            journal.append(graph / folder.ERASURES, entry)
        fill(place, graph, recipe, lambda: left, progress)
    return sum(len(erasures.twins(each, rows)) for each in left)


def _kept(graph: Path) -> tuple[Recipe, list[Holding]]:
    build = folder.current_build(graph)
    if faults := folder.damage(build, folder.INPUTS):
        raise ToxkgError(f"{graph} is damaged: {listing(faults)}. Build it again from its files.")
    return Recipe.load(build / folder.INPUTS), holdings.load(build / folder.INPUTS)


def _home_of(source: CorpusSource, names: list[str], options: ReadOptions) -> str:
    name = holdings.name_of(source)
    if name not in names and len(names) == 1:
        return names[0]
    if name not in names and isinstance(source, Path) and is_annotations_only(source, options):
        raise ToxkgError(f"Say whose posts {source} is about, with --corpus: {listing(names)}.")
    return name


def _find(
    kept: list[Holding], ids: Sequence[str], corpus: str | None, earlier: list[list[str]]
) -> list[list[str]]:
    if not ids:
        raise ToxkgError("Give the id of at least one post.")

    def found(keys: Collection[str], *columns: str) -> list[list[str]]:
        is_wanted = pl.col(columns[0]).is_in(pl.Series(list(keys), dtype=pl.String).implode())
        return [
            [each.name, key, erasures.fingerprint(text)]
            for each in kept
            if corpus in (None, each.name)
            for key, text in each.corpus.posts.filter(is_wanted)[columns]
            .drop_nulls()
            .unique(maintain_order=True)
            .rows()
        ]

    rows = found(ids, "id", "text")
    settled = {key for name, key, _ in rows + earlier if corpus in (None, name)}
    # A parent that is no post of the corpus has its text in the graph all the same.
    rows += found(set(ids) - settled, "parent_id", "parent_text")
    homes: dict[str, set[str]] = {key: set() for key in ids}
    for name, key, _ in rows + earlier:  # Asking twice is no mistake, and never reaches further.
        if key in homes and corpus in (None, name):
            homes[key].add(name)
    if unknown := [repr(key) for key, names in homes.items() if not names]:
        where = f"the corpus {corpus!r}" if corpus else "the graph"
        raise NotFoundError(
            f"No post in {where} has the id {listing(unknown)}. Nothing was removed."
        )
    for key, names in homes.items():
        if len(names) > 1:
            raise ToxkgError(
                f"The id {key!r} is in {listing(sorted(names))}. Choose one with --corpus. "
                "Nothing was removed."
            )
    return rows


def _forget_notes(
    graph: Path, kept: list[Holding], left: list[Holding], rows: list[list[str]]
) -> None:
    """Blank the reviewers' notes on erased posts, and any other that quotes one whole."""
    ids = list({key for _, key, _ in rows})
    prints = {mark for _, _, mark in rows}

    def among(held: list[Holding], column: str) -> list[tuple[str, dict[str, Any]]]:
        frames = {each.name: each.corpus.posts.filter(pl.col(column).is_in(ids)) for each in held}
        return [(name, post) for name, frame in frames.items() for post in frame.to_dicts()]

    # By id, because a verdict keeps the name that its corpus had at the time.
    erased, namesakes = set(ids), {(name, post["id"]) for name, post in among(left, "id")}
    texts = [post["text"] for _, post in among(kept, "id")]
    texts += [post["parent_text"] or "" for _, post in among(kept, "parent_id")]
    quotes = {erasures.evenly_spaced(t) for t in texts if erasures.fingerprint(t) in prints}
    quotes = {text for text in quotes if len(text) >= SHORTEST_QUOTE}

    def blank(row: list[object]) -> list[object]:
        verdict = Verdict(*row)  # type: ignore[arg-type]
        note = erasures.evenly_spaced(verdict.note or "")
        is_on_erased = verdict.id in erased and (verdict.corpus, verdict.id) not in namesakes
        if note and (is_on_erased or any(text in note for text in quotes)):
            return list(verdict._replace(note=""))
        return row

    entries = journal.read(graph / folder.VERDICTS)
    blanked = [replace(entry, rows=list(map(blank, entry.rows))) for entry in entries]
    if blanked != entries:
        journal.rewrite(graph / folder.VERDICTS, blanked)
