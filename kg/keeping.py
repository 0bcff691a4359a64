"""Adding to a graph and erasing from it. Both build it again from what its last build kept."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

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
        intake = Intake(options, license, terms_of(recipe).groups, progress)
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
    with folder.new_build(graph, purge=True) as place:
        recipe, kept = _kept(graph)
        earlier = erasures.erased(graph)
        rows = _find(kept, ids, corpus, earlier)
        left = erasures.without(kept, earlier + rows)
        # The record comes first: if this is killed, the next build finishes the job.
        if new := [row for row in rows if row not in earlier]:
            listed = hashlib.sha256("\n".join(ids).encode()).hexdigest()
            entry = journal.Entry(by=journal.user(), file="", sha256=listed, rows=new)
            journal.append(graph / folder.ERASURES, entry)
        _forget_notes(graph, {(name, key) for name, key, _ in earlier + rows})
        fill(place, graph, recipe, lambda: left, progress)
    prints = {mark for _, _, mark in rows}
    return sum(
        erasures.fingerprint(t) in prints for each in left for t in each.corpus.posts["text"]
    )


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
    rows = [
        [each.name, key, erasures.fingerprint(text)]
        for each in kept
        if corpus in (None, each.name)
        for key, text in each.corpus.posts.filter(pl.col("id").is_in(ids))["id", "text"].rows()
    ]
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


def _forget_notes(graph: Path, posts: set[tuple[str, str]]) -> None:
    """A reviewer's note may quote its post."""

    def blank(row: list[object]) -> list[object]:
        verdict = Verdict(*row)  # type: ignore[arg-type]
        return list(verdict._replace(note="")) if (verdict.corpus, verdict.id) in posts else row

    entries = journal.read(graph / folder.VERDICTS)
    blanked = [replace(entry, rows=list(map(blank, entry.rows))) for entry in entries]
    if blanked != entries:
        journal.rewrite(graph / folder.VERDICTS, blanked)
