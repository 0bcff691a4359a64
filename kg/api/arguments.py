"""Checking what callers pass."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from kg.corpus import ReadOptions
from kg.errors import ToxkgError, listing
from kg.graph.queries import group_names
from kg.recipe import is_iri

Source = str | Path


def several(sources: object) -> Sequence[Any]:
    """One source, or a list of them, as a list."""
    return sources if isinstance(sources, list | tuple) else [sources]


def read_options(given: Mapping[str, Any]) -> ReadOptions:
    """The options for reading a corpus, from a function's other keywords."""
    known = [each.name for each in fields(ReadOptions)]
    if unknown := [name for name in given if name not in known]:
        raise ToxkgError(
            f"There is no option {unknown[0]}. For reading, choose: {listing(known, most=30)}."
        )
    chosen = {name: value for name, value in given.items() if value is not None}
    if "mapping" in chosen:
        chosen["mapping"] = Path(chosen["mapping"])
    if "asked_groups" in chosen:
        try:
            chosen["asked_groups"] = tuple(group_names(chosen["asked_groups"]))
        except ValueError as error:
            raise ToxkgError(f"Asked groups: {error}.") from error
    return ReadOptions(**chosen)


def checked_license(license: str | None) -> str | None:
    """A licence's IRI."""
    if license and not is_iri(license):
        raise ToxkgError(f"The licence {license!r} is not an IRI. Give its web address.")
    return license
