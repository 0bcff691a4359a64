"""Running a query over the links of a few posts at a time.

Each batch gets a scratch store in memory. That is quicker than the disk, and a query's hash tables
stay small however many posts there are.
"""

import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import polars as pl

from kg.graph.triples import describe, iri
from kg.graph.writer import Writer

Result = TypeVar("Result")

BATCH_POSTS = 20_000
THREADS = min(os.cpu_count() or 1, 6)  # Oxigraph runs a query on one core, without the GIL.


def map_batches(
    work: Callable[[pl.DataFrame, Writer], Result],
    posts: pl.DataFrame,
    links: pl.DataFrame,
    context: bytes,
) -> Iterator[Result]:
    """`work` on each batch of `posts`, and a store of the `context` and of what they mention.

    `links` is in order of `row`, and so are the results.
    """

    def run(start: int) -> Result:
        first, last = links["row"].search_sorted(pl.Series([start, start + BATCH_POSTS]), "left")
        scratch = Writer()
        scratch.load(context, mention_triples(links[first:last], posts["post"]))
        return work(posts.slice(start, BATCH_POSTS), scratch)

    running: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(THREADS) as threads:
        for start in range(0, len(posts), BATCH_POSTS):
            running.append(threads.submit(run, start))
            if len(running) > 2 * THREADS:  # Or results would pile up faster than they are stored.
                yield running.popleft().result()
        yield from (each.result() for each in running)


def mention_triples(links: pl.DataFrame, posts: pl.Series) -> bytes:
    """The asserted links, whose `row` is a position among the `posts`' IRIs."""
    mentions = links.select("concept", post=posts.gather(links["row"]))
    return describe(mentions, pl.col("post"), {"tk:mentions": iri(pl.col("concept"))})
