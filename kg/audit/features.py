"""What the detector reads in a post: its words and its concepts."""

from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

BATCH_POSTS = 50_000
RAREST_WORD = 2  # In posts.
CONCEPT_SCALE = 0.6  # Beside the words, whose row has length 1.


def post_words(texts: pl.Series) -> tuple[Any, pl.Series]:
    """A matrix of which words each post has, and the word of each column."""
    tables = [
        texts.slice(start, BATCH_POSTS)
        .str.to_lowercase()
        .str.extract_all(r"\w{2,40}")
        .list.unique()
        .to_frame("word")
        .with_row_index("row", start)
        .explode("word")
        .with_columns(pl.col("word").cast(pl.Categorical("words")))
        for start in range(0, len(texts), BATCH_POSTS)
    ]
    pairs = pl.concat(tables).drop_nulls()
    counts = pairs["word"].value_counts().filter(pl.col("count") >= RAREST_WORD)
    columns = counts.sort(pl.col("word").cast(pl.String)).with_row_index("column")
    pairs = pairs.join(columns.select("word", "column"), on="word")
    matrix = _ones(pairs["row"], pairs["column"], (len(texts), len(columns)))
    return matrix, columns["word"].cast(pl.String)


def text_features(words: Any, links: pl.DataFrame) -> Any:
    """TF-IDF of the words, beside the asserted concepts. No label goes into either."""
    rarity = np.log((1 + words.shape[0]) / (1 + words.sum(axis=0))) + 1
    columns = links["concept"].rank("dense") - 1
    concepts = _ones(links["row"], columns, (words.shape[0], columns.n_unique()))
    parts = [_unit_rows(words @ sparse.diags_array(rarity)), CONCEPT_SCALE * _unit_rows(concepts)]
    return sparse.hstack(parts, format="csr")


def _ones(rows: pl.Series, columns: pl.Series, shape: tuple[int, int]) -> Any:
    places = rows.to_numpy().astype(np.int32), columns.to_numpy().astype(np.int32)
    matrix = sparse.csr_array((np.ones(len(rows), np.float32), places), shape=shape)
    matrix.sort_indices()
    return matrix


def _unit_rows(matrix: Any) -> Any:
    lengths = np.sqrt(matrix.power(2).sum(axis=1))
    return sparse.diags_array(1 / np.maximum(lengths, 1e-9)) @ matrix
