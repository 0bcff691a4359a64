import pickle
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from sklearn import metrics
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import SVR

import kg
from kg.sensitivity import card, tfidf
from kg.sensitivity.model import SHIPPED
from support import voted

NEW = pl.Series(["w1 w2 w3 w4 w5 clown", "w1 w2 w3 w4 w5 cows", "", "🙂"])
JIGSAW = "id,comment_text,target,toxicity_annotator_count\n1,Fine.,0.6,10\n2,Fine.,0,4\n3,Fine.,,\n"


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    return voted.corpus(tmp_path_factory.mktemp("model") / "toy.csv")


@pytest.fixture(scope="module")
def trained(toy):
    return kg.train_sensitivity(toy)


def test_it_learns_and_generalises(trained):
    found = trained.predict(pl.Series(["w1 w2 w3 w4 w5 CLOWNS!", "w1 w2 w3 w4 w5 cows", ""]))
    assert found["sensitivity"][0] > found["sensitivity"][1] + 0.3
    assert found["flip"][0] > found["flip"][1]
    assert found["shift"][0] > 0
    assert not found["cross_validated"].any()
    assert trained.card["cross_validation"]["text only"]["auc"] > 0.95


@pytest.mark.parametrize("kind", ["fast", "mean", "random", "linear", "svr", "forest"])
def test_every_kind_is_saved_loaded_and_built_with(kind, tmp_path, build):
    corpus = voted.corpus(tmp_path / "toy.csv", voted.rows(count=60))
    model = kg.train_sensitivity(corpus, model=kind)
    model.save(tmp_path / "model")
    expected = model.predict(NEW)
    assert kg.load_model(tmp_path / "model").predict(NEW).equals(expected)
    assert expected["sensitivity"].is_between(0, 1).all()
    assert expected["flip"].is_between(0, 1).all()
    found = build(f"id,text\n1,{NEW[0]}\n", model=tmp_path / "model").post(1)["sensitivity"]
    assert found["model"] == f"{kind}, trained on toy, text only"
    names = ["predicted", "predicted_delta", "predicted_flip"]
    assert [found[name] for name in names] == pytest.approx(expected.row(0)[:3], abs=1e-5)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (tfidf.SupportVectors, SVR(gamma=1)),
        (tfidf.Forest, RandomForestRegressor(min_samples_leaf=3, max_features=0.1, random_state=3)),
    ],
)
def test_stored_arrays_predict_as_scikit_learn_does(ours, theirs):
    features = TfidfVectorizer().fit_transform([row[1] for row in voted.rows()])
    scores = np.random.default_rng(0).random(150)
    arrays = ours.regress((features[:150], scores), None, 3)
    expected = theirs.fit(features[:150], scores).predict(features[150:])
    assert ours(arrays).apply(features[150:]) == pytest.approx(expected)


def test_a_posts_own_votes_in_context_have_no_say_in_its_prediction(toy, trained, tmp_path):
    posts = voted.rows()
    posts[0][3] = "[1, 1, 1, 1]"
    other = kg.train_sensitivity(voted.corpus(tmp_path / "other.csv", posts))
    for text_only in (True, False):
        before, after = (
            kg.predict_sensitivity(toy, model=each, text_only=text_only)
            for each in (trained, other)
        )
        assert before["cross_validated"].all()
        assert before.row(0) == after.row(0)
        assert not before.equals(after)


def test_training_posts_are_not_flattered(tmp_path):
    posts = voted.rows(voted.by_luck)
    noise = voted.corpus(tmp_path / "noise.csv", posts)
    found = kg.predict_sensitivity(noise, model=kg.train_sensitivity(noise), text_only=True)
    assert abs(np.corrcoef(found["sensitivity"], ["1" in row[2] for row in posts])[0, 1]) < 0.25


def test_the_order_of_rows_does_not_matter(trained, tmp_path):
    backwards = kg.train_sensitivity(voted.corpus(tmp_path / "toy.csv", voted.rows()[::-1]))
    assert backwards.predict(NEW).equals(trained.predict(NEW))


def test_a_build_uses_votes_and_says_so(build):
    graph = build(JIGSAW)
    split, calm, unvoted = (graph.post(n)["sensitivity"] for n in (1, 2, 3))
    assert split["model"].endswith("with votes")
    assert unvoted["model"].endswith("text only")
    assert split["predicted_flip"] > 0.5 > 0.01 > calm["predicted_flip"]
    assert split["predicted_delta"] > 0 > calm["predicted_delta"]
    queue = graph.query("needs-context")
    assert queue["flip"].is_sorted(descending=True)
    assert queue["id", "direction"].row(0) == ("1", "less toxic")
    by_votes = graph.sparql(
        "SELECT ?id { [] dcterms:identifier ?id ; tk:predictedBy/tk:usesVotes true }"
    )
    assert sorted(by_votes["id"]) == ["1", "2"]


def test_text_only_turns_votes_off_and_survives_adding(build, write):
    graph = build(JIGSAW, text_only=True)
    graph.add(write(JIGSAW.replace("\n1,", "\n4,"), "more.csv"))
    assert graph.query("needs-context")["flip", "model"].n_unique() == 1


def test_the_graph_says_what_a_threshold_buys(small):
    rows = small.query("context-thresholds").filter(pl.col("model").str.ends_with("text only"))
    expected = kg.load_model().card["cross_validation"]["text only"]["thresholds"]
    assert rows.drop("model").to_dicts() == expected


def test_a_pickle_is_refused(write, tmp_path):
    np.savez(tmp_path / "objects.npz", header=np.array([{}], dtype=object))
    for path in (write(pickle.dumps({}), "model.pkl"), tmp_path / "objects.npz"):
        with pytest.raises(kg.ToxkgError, match="not a toxkg model"):
            kg.load_model(path)


def test_training_needs_votes_both_ways(write):
    with pytest.raises(kg.ToxkgError, match="tox_codes_oc and tox_codes_ic"):
        kg.train_sensitivity(write("text\nHello\n"))


def test_a_corpus_without_shifts_or_words_still_trains(tmp_path):
    posts = [[n, "." * (n + 1), "[0, 0]", "[0, 0]"] for n in range(20)]
    for kind in ("fast", "svr"):
        model = kg.train_sensitivity(voted.corpus(tmp_path / "flat.csv", posts), model=kind)
        assert model.predict(NEW)["sensitivity"].max() < 0.01
        assert "none" in card.as_markdown(model.card)


def test_the_shipped_model_is_small_and_needs_no_heavy_library():
    assert SHIPPED.stat().st_size < 10e6
    code = (
        "import sys, kg, polars; kg.load_model().predict(polars.Series(['Hello']))\n"
        "print({'torch', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_the_manual_has_the_shipped_models_card(request):
    page = (request.config.rootpath / "docs" / "model-card.md").read_text(encoding="utf-8")
    assert card.as_markdown(kg.load_model().card) in page


@pytest.fixture(scope="module")
def ccc(data):
    """Each post's truth, by arithmetic of the test's own."""
    table = pl.read_csv(data / "ccc" / "ccc-all.csv")
    a, b = (
        pl.col(f"tox_codes_{c}").str.json_decode(pl.List(pl.Float64)).list for c in ("oc", "ic")
    )
    size = (a.mean() - b.mean()).abs()
    return table.select(
        size=size,
        sensitive=size > a.std() / a.len().sqrt() + b.std() / b.len().sqrt() + 1e-9,
        flipped=(a.mean() >= 0.5) != (b.mean() >= 0.5),
    )


@pytest.mark.parametrize(
    ("basis", "auc", "aupr", "mse", "mae"),
    [("text only", 0.805, 0.38, 0.0175, 0.096), ("with votes", 0.935, 0.67, 0.0076, 0.052)],
)
def test_the_shipped_model_on_held_out_posts(data, ccc, basis, auc, aupr, mse, mae):
    found = kg.predict_sensitivity(data / "ccc" / "ccc-all.csv", text_only=basis == "text only")
    assert found["cross_validated"].all()
    measured = {
        "auc": metrics.roc_auc_score(ccc["sensitive"], found["sensitivity"]),
        "aupr": metrics.average_precision_score(ccc["sensitive"], found["sensitivity"]),
        "mse": metrics.mean_squared_error(ccc["size"], found["sensitivity"]),
        "mae": metrics.mean_absolute_error(ccc["size"], found["sensitivity"]),
    }
    stated = kg.load_model().card["cross_validation"][basis]
    assert measured == pytest.approx({name: stated[name] for name in measured}, abs=1e-5)
    assert (measured["auc"] >= auc, measured["aupr"] >= aupr) == (True, True)
    assert (measured["mse"] <= mse, measured["mae"] <= mae) == (True, True)

    both = ccc.hstack(found.select("flip"))
    tenths = both.sort("flip").with_row_index().group_by(pl.col("index") * 10 // len(both))
    assert tenths.agg(gap=(pl.mean("flip") - pl.mean("flipped")).abs())["gap"].max() < 0.03
    for row in stated["thresholds"]:
        read = both.filter(pl.col("flip") >= row["threshold"])
        assert len(read) / len(both) == pytest.approx(row["read"], abs=1e-5)
        caught = read["sensitive"].sum() / both["sensitive"].sum()
        assert caught == pytest.approx(row["sensitive_caught"], abs=1e-5)
