from itertools import combinations

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kg
from kg.sensitivity.measure import COUNTS, chance_of_sensitive, measured
from support.reference import is_sensitive

BALLOTS = st.integers(2, 4200).flatmap(lambda n: st.tuples(st.just(n), st.integers(0, n)))


def check(rows):
    table = measured(pl.DataFrame(rows, list(COUNTS), orient="row"))
    assert len(table) == len(rows)
    for n, a, m, b, delta, sensitive in table.select(*COUNTS, "delta", "sensitive").rows():
        assert delta == pytest.approx(a / n - b / m, abs=1e-15)
        assert sensitive == is_sensitive(a, n, b, m), (a, n, b, m)


def test_every_small_count_including_the_exact_ties():
    ballots = [(n, toxic) for n in range(2, 11) for toxic in range(n + 1)]
    check([(*alone, *in_context) for alone in ballots for in_context in ballots])


@given(st.lists(st.tuples(BALLOTS, BALLOTS), min_size=1, max_size=10))
def test_large_counts(pairs):
    check([(*alone, *in_context) for alone, in_context in pairs])


def test_chance_is_the_share_of_all_deals_that_are_sensitive():
    votes = [1, 1, 1, 1, 0, 0, 0, 0, 0]
    deals = [is_sensitive(4 - sum(hand), 4, sum(hand), 5) for hand in combinations(votes, 5)]
    counts = pl.DataFrame([("p", 4, 3, 5, 1)], ["id", *COUNTS], orient="row")
    assert chance_of_sensitive(counts)["chance"].item() == pytest.approx(sum(deals) / len(deals))


def test_the_summary_by_hand(build):
    graph = build(
        "text,tox_codes_oc,tox_codes_ic\n"
        "down,[1 1 1 1],[0 0 0 0]\n"
        "tie,[0 0 0 0],[1 0 0 0]\n"
        "same,[1 0],[1 1 0 0]\n"
        "unsure,[1 1],[0 0.5]\n"
        "one way only,[1 1],\n"
    )
    agreement = (6 / 6 + 3 / 6 + 2 / 6) / 3
    assert graph.query("context-summary").drop("sensitive_by_chance").row(0) == pytest.approx(
        (3, 1, 1, 1, 1, agreement, 2 * agreement - 1)
    )


def test_the_figures_of_xenos_et_al(data, gsso, tmp_path):
    graph = kg.build_graph(data / "ccc" / "ccc-all.csv", tmp_path / "graph", ontologies=gsso)
    summary = graph.query("context-summary").row(0, named=True)
    counts = [summary[name] for name in ("posts", "unchanged", "decreased", "increased")]
    assert counts == [9929, 6561, 2408, 960]
    assert summary["sensitive"] == 1199
    assert round(summary["agreement"], 2) == 0.92
    assert 0.839 <= summary["kappa"] <= 0.840
    assert 550 < summary["sensitive_by_chance"] < 650
    # The shipped model was trained on these very posts.
    assert all(name.endswith("cross-validated") for name in graph.query("needs-context")["model"])


def test_the_figures_by_hand(build):
    graph = build(
        "text,parent,tox_codes_oc,tox_codes_ic\n"
        f"{'a' * 49},{'p' * 50},[1 1 1 1],[0 0 0 0 0]\n"
        f"{'b' * 1200},p,[0 0 0 0],[1 0 0 0 0]\n"
        "c,p,[0 0 0 0],[0 0 0 0 0]\n"
    )
    assert graph.query("length-histogram").rows() == [(0, 2, 2), (50, 0, 1), (1000, 1, 0)]
    assert graph.query("toxicity-histogram").rows() == [(0, 2, 2), (0.2, 0, 1), (1, 1, 0)]
    assert graph.query("delta-histogram").rows() == [(-0.2, 1), (0, 1), (1, 1)]
    assert graph.query("delta-thresholds")["posts"].to_list() == [3, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1]
