"""Running a query over the links of a few posts at a time.

Each batch gets a scratch store in memory. That is quicker than the disk, and a query's hash tables
stay small however many posts there are.
"""

from collections.abc import Iterator

import polars as pl

from kg.graph.triples import describe, iri
from kg.graph.writer import Writer

BATCH_POSTS = 20_000


def linked_batches(
    posts: pl.DataFrame, links: pl.DataFrame
) -> Iterator[tuple[pl.DataFrame, Writer]]:
    """Some of the `posts`, and a store of what they mention. `links` is in order of `row`."""
    for start in range(0, len(posts), BATCH_POSTS):
        first, last = links["row"].search_sorted(pl.Series([start, start + BATCH_POSTS]), "left")
        scratch = Writer()
        scratch.load(mention_triples(links[first:last], posts["post"]))
        yield posts.slice(start, BATCH_POSTS), scratch


def mention_triples(links: pl.DataFrame, posts: pl.Series) -> bytes:
    """The asserted links, whose `row` is a position among the `posts`' IRIs."""
    mentions = links.select("concept", post=posts.gather(links["row"]))
    return describe(mentions, pl.col("post"), {"tk:mentions": iri(pl.col("concept"))})
