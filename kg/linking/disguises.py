"""Reading a disguised word, such as "b!tch", as the slur that it stands for."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import groupby
from string import ascii_lowercase
from typing import NamedTuple

import polars as pl

from kg.linking import words

WEIGHT = 0.9
SHORTEST_SLUR = 3
# Below this length, a slur is a letter or two from many ordinary words.
DISTINCTIVE_LENGTH = 5
LONGEST_DISGUISE = 60

# Digits, symbols and Cyrillic letters. A stroke may be an "i" or an "l".
LOOKALIKES = [str.maketrans("0345679@$аеіоср1!|", f"oeasgtgasaeiocp{s * 3}") for s in "il"]
PART = r"[\p{L}\p{N}\p{M}*!@$|--ʼ]"  # Unicode counts that apostrophe as a letter.
TRIPLED = "|".join(letter * 3 for letter in ascii_lowercase)
SIGN = rf"(?i-u:[a-z][0-9*@$]|[0-9$!|][a-z]|{TRIPLED})|[à-öø-ž\u0300-\u036fаеіоср]"
SUSPECT = f"{PART}*(?:{SIGN}){PART}*"
# One or two asterisks after a whole word are a footnote, a correction or the end of emphasis.
# No such word ends like "nigg" or "trann".
STARRED_WHOLE_WORD = re.compile(r"[a-z]+(?<!gg|nn)\*{1,2}")


class Reading(NamedTuple):
    """Where a slur stands in disguise, and that slur's key."""

    start: int
    end: int
    key: str


class Disguises:
    """Reads repeated letters, and digits, symbols, accents or asterisks in place of letters.

    `slurs` has the concepts of each slur's key. `often_starred` words, slurs or not, are the
    likeliest readings of asterisks.

    >>> Disguises({"bitch": {"urn:slur"}}, []).read("B!tch!!")
    Reading(start=0, end=5, key='bitch')
    """

    def __init__(self, slurs: Mapping[str, set[str]], often_starred: Iterable[str]) -> None:
        self._concepts = slurs
        self._often_starred = sorted(often_starred)
        self._by_letters: dict[str, list[str]] = defaultdict(list)
        self._by_initial: dict[str, list[str]] = defaultdict(list)
        # Longest first, so that a stretched word is read as the slur that explains most of it.
        for key in sorted(slurs, key=lambda key: (-len(key), key)):
            if len(key) >= SHORTEST_SLUR and key.isalpha():
                self._by_letters[_squeezed(key)].append(key)
                self._by_initial[key[0]].append(key)

    def find(self, texts: pl.Series) -> dict[int, list[Reading]]:
        """The disguised slurs in each text that has any, by its row."""
        suspects = texts.str.extract_all(SUSPECT)
        distinct = suspects.explode().drop_nulls().unique()
        readings = {suspect: found for suspect in distinct if (found := self.read(suspect))}
        if not readings:
            return {}
        disguised: dict[int, list[Reading]] = defaultdict(list)
        for row in suspects.list.eval(pl.element().is_in(list(readings))).list.any().arg_true():
            pieces = suspects[row].to_list()
            for piece, at in zip(pieces, words.offsets(texts[row], pieces)[0], strict=True):
                if found := readings.get(piece):
                    disguised[row].append(Reading(at + found.start, at + found.end, found.key))
        return disguised

    def read(self, suspect: str) -> Reading | None:
        """The slur that a suspect word hides, if it is clear which."""
        if len(suspect) > LONGEST_DISGUISE:
            return None
        start = len(suspect) - len(suspect.lstrip("*!@|"))
        whole = suspect[start:].rstrip("!|")
        bare = whole.rstrip("*!|")
        is_emphasis = "*" in suspect[:start] or STARRED_WHOLE_WORD.fullmatch(whole.lower())
        for word in [bare] if is_emphasis else [whole, bare]:
            if word.lower() in self._concepts:
                return None
            if key := self._slur(word):
                return Reading(start, start + len(word), key)
        return None

    def _slur(self, word: str) -> str | None:
        decomposed = unicodedata.normalize("NFKD", word.lower())
        word = "".join(each for each in decomposed if not unicodedata.combining(each))
        # "900k" is a number, and "f**" could be anything.
        needed = 1 if "*" in word and len(word) >= DISTINCTIVE_LENGTH else 2
        if sum(map(str.isalpha, word)) < needed:
            return None
        for lookalikes in LOOKALIKES:
            plain = word.translate(lookalikes)
            if key := self._starred(plain) if "*" in plain else self._stretched(plain):
                return key
        return None

    def _starred(self, word: str) -> str | None:
        fitting = [key for key in self._by_initial.get(word[0], []) if _fits(word, key)]
        if not fitting:
            return None
        fitting = [each for each in self._often_starred if _fits(word, each)] or fitting
        agreed = set.intersection(*(self._concepts.get(key, set()) for key in fitting))
        return fitting[0] if agreed else None

    def _stretched(self, word: str) -> str | None:
        keys = self._by_letters.get(_squeezed(word), [])
        return next((key for key in keys if _stretches(word, key)), None)


def _fits(starred: str, key: str) -> bool:
    return len(starred) == len(key) and all(
        shown in ("*", letter) for shown, letter in zip(starred, key, strict=True)
    )


def _squeezed(word: str) -> str:
    return "".join(letter for letter, _ in groupby(word))


def _stretches(word: str, key: str) -> bool:
    """Whether the word only repeats the key's letters. "Niger" drops one, so it does not."""
    for (letter, typed), (_, spelled) in zip(groupby(word), groupby(key), strict=True):
        have, need = len(list(typed)), len(list(spelled))
        # English doubles these two vowels: "goood" is "good", not "god".
        is_other_word = letter in "eo" and need == 1 < have and len(key) < DISTINCTIVE_LENGTH
        if have < need or is_other_word:
            return False
    return True
