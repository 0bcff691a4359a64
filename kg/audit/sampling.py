"""The paper's balanced samples: as many posts from each group as the smallest has."""

import hashlib

import polars as pl

SMALLEST_GROUP = 30


def balanced_sample(members: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Draw rows of `group` and `post`, leaving out groups that are too small.

    The draw depends on the seed and the posts' ids, and not on the file's name or order.
    """
    eligible = members.filter(pl.len().over("group") >= SMALLEST_GROUP)
    lots = [
        hashlib.blake2b(f"{seed} {group} {key}".encode(), digest_size=8).digest()
        for group, key in eligible.select("group", pl.col("post").str.extract("([^/]*)$")).rows()
    ]
    smallest = pl.len().over("group").min()
    shuffled = eligible.with_columns(lot=pl.Series(lots, dtype=pl.Binary)).sort("lot", "post")
    return shuffled.filter(pl.int_range(pl.len()).over("group") < smallest).drop("lot")
