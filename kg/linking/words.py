"""What counts as a word. Names and posts go through the same steps, so they meet."""

import polars as pl

APOSTROPHES = "[’‘ʼ`´′]"
SEPARATOR = r"\s\-‐‑–\u00ad\u200b#＃"
WORD = r"[\p{L}\p{N}][\p{L}\p{N}\p{M}\u00ad]*"  # A soft hyphen is invisible, and splits nothing.
# "don't" is one word, and the "'s" of "woman's" is no word at all, so neither yields a name's
# letter. Other punctuation stays as a token, so that no name runs across the end of a sentence.
TOKEN = rf"{WORD}(?:'[tT]\b)?|'(?i:s|m|d|re|ve|ll)\b|[^{SEPARATOR}]"


def straightened(texts: pl.Expr) -> pl.Expr:
    """Texts with plain apostrophes, and spaces for underscores, character for character."""
    return texts.str.replace_all(APOSTROPHES, "'").str.replace_all("_", " ", literal=True)


def tokens(texts: pl.Expr) -> pl.Expr:
    """Each text's words and punctuation, as they are spelled in its straightened form."""
    return straightened(texts).str.extract_all(TOKEN)


def offsets(text: str, pieces: list[str]) -> tuple[list[int], list[int]]:
    """Where each piece that was extracted from a text starts, and where each ends."""
    starts, ends, position = [], [], 0
    for piece in pieces:
        starts.append(text.index(piece, position))
        ends.append(position := starts[-1] + len(piece))
    return starts, ends


def folded(texts: pl.Expr) -> pl.Expr:
    """Texts without their case, and with one spelling for each letter."""
    return (
        texts.str.normalize("NFKC").str.to_lowercase().str.replace_all("\u00ad", "", literal=True)
    )


def keys(texts: pl.Expr) -> pl.Expr:
    """The form in which names and posts are compared.

    >>> pl.select(keys(pl.lit("#Trans-Women’s rights!"))).item()
    "trans women 's rights !"
    """
    return folded(tokens(texts).list.join(" "))
