"""From the name that a corpus gives a target to our identities and groups."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from kg.graph.vocabulary import CORE_FILES, ONTOLOGY_FOLDER
from kg.graph.writer import Writer

NONE = "none"


@dataclass(frozen=True)
class Target:
    """An identity or a whole group, with the name of the group that it counts towards."""

    iri: str
    notation: str
    group: str
    is_jigsaw_identity: bool


def plain_name(name: str) -> str:
    """A header or label without its case, spacing and hyphens.

    >>> plain_name(" Sexual-Orientation ")
    'sexual_orientation'
    """
    return re.sub(r"[\s_-]+", "_", name.strip().lower())


@cache
def known_targets() -> dict[str, Target]:
    """Our targets under the plain form of each of their names."""
    groups = _load(ONTOLOGY_FOLDER / "groups.ttl")
    return {
        plain_name(row.pop("name")): Target(**row) for row in groups.select("targets").records()
    }


def group_of(name: str) -> str | None:
    """The group that a target counts towards, going by our targets and then our core terms."""
    plain = plain_name(name)
    return known_targets()[plain].group if plain in known_targets() else _terms().get(plain)


@cache
def _terms() -> dict[str, str]:
    rows = _load(*CORE_FILES).select("target-terms").records()
    return {plain_name(row["name"]): row["group"] for row in rows}


def _load(*files: Path) -> Writer:
    scratch = Writer()
    for path in files:
        scratch.store.load(path=path)
    return scratch
