"""Other ways to write a name. Each function maps keys to keys, or to null where none applies."""

import polars as pl

# Longer names are titles and descriptions, which nobody inflects or writes as a hashtag.
MOST_WORDS = 3
# Doubling a letter of a shorter word too often gives another: "wop" and "woop".
SHORTEST_DOUBLED = 5

# Pairs of an ending and its replacement. The first that fits applies.
PLURALS = [
    (r"(\b|wo|trans|cis|gentle|china)man$", "${1}men"),
    (r"person$", "people"),
    (r"child$", "children"),
    (r"(wi|\bli)fe$", "${1}ves"),
    (r"sis$", "ses"),
    (r"([^aeiou ])y$", "${1}ies"),
    (r"(ss|us|x|z|ch|sh)$", "${1}es"),
    (r"(men|people|children|s|\Bed|\Bly)$", None),
    (r"([a-z]{3})$", "${1}s"),
]
SINGULARS = [
    (r"(\b|wo|trans|cis|gentle)men$", "${1}man"),
    (r"people$", "person"),
    (r"children$", "child"),
    (r"(wi|\bli)ves$", "${1}fe"),
    (r"([a-z]{2})ies$", "${1}y"),
    (r"(ss|x|ch|sh)es$", "${1}"),
    (r"(ss|us|is|ics|trans)$", None),
    (r"([a-z]{3})s$", "${1}"),
]
# American and British spellings, where a rule would also rewrite "four" or "size".
STEMS = {
    **{f"{s}or": f"{s}our" for s in ["col", "behavi", "hon", "lab", "neighb", "fav", "hum", "tum"]},
    **{f"{s}ize": f"{s}ise" for s in ["al", "an", "ar", "at", "er", "il", "im", "in", "om", "on"]},
    **{f"{s}izing": f"{s}ising" for s in ["al", "at", "il", "im", "in"]},
    "ization": "isation",
    "center": "centre",
    "theater": "theatre",
    "defense": "defence",
    "offense": "offence",
    "gyneco": "gynaeco",
    "pedoph": "paedoph",
    "pediatr": "paediatr",
    "estrogen": "oestrogen",
    "fetus": "foetus",
    "fetal": "foetal",
    "traveler": "traveller",
    "counseling": "counselling",
    "paralyze": "paralyse",
}
PREFIX = r"^(trans|cis|non|anti|inter|bi|pan|poly|demi|homo|hetero|cross|gender|neuro)([a-z]{4,})$"
SUFFIX = r"^([a-z]{3,})(heads?|phob[a-z]+|fuckers?)$"
# What a hyphen joins to an identity, until somebody drops the hyphen.
ATTITUDES = [
    "anti{}",
    "non{}",
    "pro{}",
    "{}friendly",
    "{}hating",
    "{}hater",
    "{}haters",
    "{}bashing",
]


def plural(key: pl.Expr) -> pl.Expr:
    """The plural of the last word.

    >>> pl.select(plural(pl.lit("trans woman"))).item()
    'trans women'
    """
    return _first_that_fits(key, PLURALS)


def singular(key: pl.Expr) -> pl.Expr:
    """The singular of the last word."""
    return _first_that_fits(key, SINGULARS)


def british(key: pl.Expr) -> pl.Expr:
    """The British spelling."""
    return key.str.replace_many(list(STEMS), list(STEMS.values()))


def american(key: pl.Expr) -> pl.Expr:
    """The American spelling."""
    return key.str.replace_many(list(STEMS.values()), list(STEMS))


def unaccented(key: pl.Expr) -> pl.Expr:
    """The letters without their accents."""
    return key.str.normalize("NFD").str.replace_all(r"[\u0300-\u036f]", "").str.normalize("NFC")


def closed(key: pl.Expr) -> pl.Expr:
    """A compound as one word, as a hashtag has it."""
    joined = key.str.replace_all(" 's", "s", literal=True).str.replace_all(" ", "", literal=True)
    return pl.when(key.str.contains(r"^(\p{L}| | 's)+$")).then(joined)


def opened(key: pl.Expr) -> pl.Expr:
    """A closed compound as two words, which also matches it with a hyphen."""
    return key.str.replace(PREFIX, "${1} ${2}").str.replace(SUFFIX, "${1} ${2}")


def with_attitudes(key: pl.Expr) -> list[pl.Expr]:
    """A word run together with a stance on it, as in "gayfriendly"."""
    is_word = key.str.contains(r"^\p{L}+$")
    return [pl.when(is_word).then(pl.format(each, key)) for each in ATTITUDES]


def doubled(key: str) -> list[str]:
    """A word with each of its letters typed twice in turn."""
    if len(key) < SHORTEST_DOUBLED or not key.isalpha():
        return []
    return [key[: at + 1] + key[at:] for at in range(len(key))]


def _first_that_fits(key: pl.Expr, rules: list[tuple[str, str | None]]) -> pl.Expr:
    form = pl.lit(None, pl.String)
    for ending, replacement in reversed(rules):
        changed = key.str.replace(ending, replacement) if replacement else None
        form = pl.when(key.str.contains(ending)).then(changed).otherwise(form)
    return form
