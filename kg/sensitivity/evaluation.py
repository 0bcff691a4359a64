"""Xenos et al.'s Table 2: kinds of model compared on three random 80/10/10 splits."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from kg.sensitivity.examples import parts
from kg.sensitivity.fitting import Split, fit
from kg.sensitivity.kinds import class_of
from kg.sensitivity.quality import measures
from kg.sensitivity.regressor import Run

SPLITS = 3
MEASURES = ("mse", "mae", "aupr", "auc")


def evaluate(posts: pl.DataFrame, kinds: Sequence[str], run: Run) -> pl.DataFrame:
    """Each kind's mean of each measure, times 100, with its standard error. Text only."""
    rows = []
    for kind in kinds:
        default = class_of(kind).default_encoder
        name = f"{kind} ({run.encoder or default})" if default else kind
        with run.progress.stage(f"Evaluating {kind}", SPLITS) as advance:
            for split in range(SPLITS):
                seed = (run.seed * SPLITS + split) % 2**32
                tested = parts(posts, 10, seed) == 0
                test = posts.filter(tested)
                scores = fit(
                    kind, Split(posts.filter(~tested), test), replace(run, seed=seed)
                ).tested
                rows.append({"model": name, **measures(test, scores[:, 0].clip(0, 1))})
                advance(1)
    table = pl.DataFrame(rows, {"model": pl.String, **dict.fromkeys(MEASURES, pl.Float64)})
    return table.group_by("model", maintain_order=True).agg(
        (100 * summary).round(2).alias(name + suffix)
        for name in MEASURES
        for suffix, summary in (
            ("", pl.mean(name)),
            ("_se", pl.std(name) / pl.count(name).sqrt()),
        )
    )
