"""From the name that a corpus gives a target to our identities and groups."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from kg.graph.vocabulary import CORE_FILES, ONTOLOGY_FOLDER
from kg.graph.writer import Writer

NONE = "none"
PEOPLE = re.compile(
    r"^(folks|people|persons)[\s_]with[\s_]+|[\s_-]+(folks?|people|persons?|community|identity)$",
    re.IGNORECASE,
)
WOMEN_OR_MEN = re.compile(r"(.+?)[\s_-]+((?:wo)?m[ae]n)", re.IGNORECASE)
COLUMN_PREFIX = re.compile(r"^(targets?|targeted|mentions|identity|is)[_.:]+")
OTHER_OF_GROUP = {"race": "other_race_or_ethnicity"}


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


def everyday_names(name: str) -> list[str]:
    """The targets that a phrase names, or else the phrase itself.

    >>> [everyday_names(each) for each in ("Jewish folks", "Latino/Latina people", "poor folks")]
    [['Jewish'], ['Latino', 'Latina'], ['poor folks']]
    >>> everyday_names("Black women"), everyday_names("lesbian women")
    (['Black', 'women'], ['lesbian'])
    >>> everyday_names("women and Muslims"), everyday_names("Muslims and women")
    (['women', 'Muslims'], ['Muslims', 'women'])
    """
    stem = PEOPLE.sub("", name)
    both = WOMEN_OR_MEN.fullmatch(stem)
    # In "gay men" and "trans women", the noun is part of the one identity.
    if both and group_of(both[1]) not in (None, "gender", "sexual_orientation"):
        return [both[1], both[2]]
    if group_of(name):
        return [stem if plain_name(stem) in known_targets() else name]
    if group_of(stem):
        return [stem]
    if both and group_of(both[1]):
        return [both[1]]
    parts = [part.strip() for part in re.split(r"/|&|\sand\s", stem)]
    return parts if any(map(group_of, parts)) else [name]


def target_of_column(header: str) -> tuple[str, str | None] | None:
    """The target that a column's plain header names, with its group, if it names one.

    >>> target_of_column("target_gender_women"), target_of_column("target_race_roma_or_sinti")
    (('women', 'gender'), ('race_roma_or_sinti', 'race'))
    >>> target_of_column("target_age_seniors"), target_of_column("annotator_gender_women")
    (('age_seniors', None), None)
    """
    name = header if group_of(header) else PEOPLE.sub("", COLUMN_PREFIX.sub("", header))
    if group := group_of(name):
        return name, group
    for prefix, known in known_targets().items():
        if known.notation == known.group != NONE and name.startswith(f"{prefix}_"):
            rest, group = name.removeprefix(f"{prefix}_"), known.group
            other = OTHER_OF_GROUP.get(group) if rest == "other" else None
            for candidate in filter(None, (rest, f"{rest}_{group}", other)):
                if group_of(candidate) == group:
                    return candidate, group
            if header.startswith("target"):
                return name, group
    return (name, None) if re.match(r"targets?_(?!id$|count$|score$)", header) else None


@cache
def _terms() -> dict[str, str]:
    rows = _load(*CORE_FILES).select("target-terms").records()
    return {plain_name(row["name"]): row["group"] for row in rows}


def _load(*files: Path) -> Writer:
    scratch = Writer()
    for path in files:
        scratch.store.load(path=path)
    return scratch
