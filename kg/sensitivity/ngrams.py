"""The features of the `fast` model: a post's words, and the character n-grams inside them.

A post's value for an n-gram is the number of its distinct words that hold it, over the square root
of its number of distinct words. Two tables give that, so a word is cut up once for all its posts.
"""

import polars as pl

SIZES = (3, 4, 5)
LONGEST_WORD = 30  # Beyond this it is an address or noise, and only its start counts.


def post_words(texts: pl.Series) -> pl.DataFrame:
    """The `value` of each distinct `word` in each `row`."""
    words = texts.str.to_lowercase().str.replace_many(["\n", "\r", "\t", "’"], [" ", " ", " ", "'"])
    return (
        pl.DataFrame({"word": words.str.split(" ").list.filter(pl.element() != "").list.unique()})
        .with_row_index("row")
        .with_columns(value=1 / pl.col("word").list.len().sqrt())
        .explode("word")
    )


def word_ngrams(words: pl.Series) -> pl.DataFrame:
    """Each `ngram` of each distinct `word`. The whole word, between spaces, is one of them."""
    padded = pl.format(" {} ", pl.col("word").str.head(LONGEST_WORD))
    table = words.unique().to_frame("word").with_columns(padded=padded)
    length = pl.col("padded").str.len_chars().cast(pl.Int64)
    pieces = [
        table.with_columns(start=pl.int_ranges(length - size + 1))
        .explode("start")
        .select("word", ngram=pl.col("padded").str.slice("start", size))
        for size in SIZES
    ]
    whole = table.filter(length > max(SIZES)).select("word", ngram="padded")
    return pl.concat([*pieces, whole]).unique()
