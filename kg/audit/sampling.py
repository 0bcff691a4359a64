"""The paper's balanced samples: as many posts from each group as the smallest has."""

import hashlib

import polars as pl

SMALLEST_GROUP = 30


def balanced_sample(members: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Draw rows of `group` and `key`, leaving out groups that are too small.

    The draw depends on the seed and the keys alone, and not on the order of the file.
    """
    eligible = members.filter(pl.len().over("group") >= SMALLEST_GROUP)
    lots = [
        hashlib.blake2b(f"{seed} {group} {key}".encode(), digest_size=8).digest()
        for group, key in eligible.select("group", "key").iter_rows()
    ]
    smallest = pl.len().over("group").min()
    shuffled = eligible.with_columns(lot=pl.Series(lots, dtype=pl.Binary)).sort("lot")
    return shuffled.filter(pl.int_range(pl.len()).over("group") < smallest).drop("lot")
