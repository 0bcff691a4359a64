import numpy as np
import polars as pl
import pytest
from scipy.stats import betabinom

from kg.sensitivity.outcomes import Outcomes


def test_predictions_with_votes_are_expectations_over_the_panel():
    # With only an intercept, the mean share in context is a quarter.
    model = Outcomes([0] * 3, [0] * 3, [-np.log(3), *[0] * 8], concentration=8, panel=5)
    votes = pl.DataFrame({"share": [0.5, 0.1, None], "raters": [10, 10, None]})
    found = model.predict(np.array([[0.3], [0.3], [0.3]]), votes)
    panel = betabinom(5, 2, 6)
    size = panel.expect(lambda toxic: abs(0.5 - toxic / 5))
    assert found.row(0) == pytest.approx((size, 0.25, panel.cdf(2)))
    assert found.row(1)[1:] == pytest.approx((-0.15, panel.sf(2)))
    assert found.row(2) == (0.3, 0, 0.5)


def test_fitting_recovers_how_the_votes_were_made():
    rng = np.random.default_rng(0)
    share = rng.integers(0, 11, 20_000) / 10
    mean = 1 / (1 + np.exp(2 - 3 * share))
    toxic = betabinom.rvs(5, 4 * mean, 4 * (1 - mean), random_state=rng)
    posts = pl.DataFrame({"share": share, "toxic_in_context": toxic}).with_columns(
        raters=10, votes_in_context=5, shift=share - toxic / 5, flip=(share >= 0.5) != (toxic >= 3)
    )
    scores = np.zeros((len(posts), 1))
    fitted = Outcomes.fit(scores, posts.cast({"flip": pl.Float64}))
    assert (fitted.concentration, fitted.panel) == (4, 5)
    assert fitted.predict(scores, posts)["shift"].to_numpy() == pytest.approx(
        share - mean, abs=0.02
    )
