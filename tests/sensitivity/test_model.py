import pickle
import random

import numpy as np
import polars as pl
import pytest

import kg
from kg.sensitivity.model import Model


def corpus(path, shifts):
    rng = random.Random(0)
    lines = ["id,text,tox_codes_oc,tox_codes_ic"]
    for number in range(200):
        words = [f"w{rng.randrange(300)}" for _ in range(8)] + ["clown"] * (number % 2)
        alone = "[1 1 1 1]" if shifts(number, rng) else "[0 0 0 0]"
        lines.append(f"{number},{' '.join(words)},{alone},[0 0 0 0]")
    path.write_text("\n".join(lines))
    return path


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "toy.csv"
    return kg.train_sensitivity(corpus(path, lambda number, _: number % 2))


def test_it_learns_and_generalises(trained):
    found = trained.predict(pl.Series(["w1 w2 w3 w4 w5 CLOWNS", "w1 w2 w3 w4 w5 cows", ""]))
    assert found["sensitivity"][0] > found["sensitivity"][1] + 0.3
    assert found["sensitivity"].is_between(0, 1).all()
    assert not found["cross_validated"].any()
    assert trained.card["cross_validation"]["auc"] > 0.95


def test_training_posts_are_not_flattered(tmp_path):
    noise = corpus(tmp_path / "noise.csv", lambda _, rng: rng.random() < 0.5)
    model = kg.train_sensitivity(noise)
    found = kg.predict_sensitivity(noise, model=model)
    shifted = pl.read_csv(noise)["tox_codes_oc"] == "[1 1 1 1]"
    assert found["cross_validated"].all()
    assert abs(np.corrcoef(found["sensitivity"], shifted)[0, 1]) < 0.25


def test_a_saved_model_predicts_the_same_and_builds_name_it(trained, tmp_path, build):
    trained.save(tmp_path / "model")
    graph = build("id,text\n1,You clown\n", model=tmp_path / "model")
    expected = trained.predict(pl.Series(["You clown"]))["sensitivity"].item()
    assert graph.post(1)["sensitivity"]["predicted"] == pytest.approx(expected, abs=1e-5)
    assert graph.post(1)["sensitivity"]["model"] == "fast, trained on toy"


def test_a_pickle_is_refused(write, tmp_path):
    np.savez(tmp_path / "objects.npz", header=np.array([{}], dtype=object))
    for path in (write(pickle.dumps({}), "model.pkl"), tmp_path / "objects.npz"):
        with pytest.raises(kg.ToxkgError, match="not a toxkg model"):
            Model.load(path)


def test_training_needs_votes_both_ways(write):
    with pytest.raises(kg.ToxkgError, match="tox_codes_oc and tox_codes_ic"):
        kg.train_sensitivity(write("text\nHello\n"))


def test_the_shipped_model_is_what_training_gives(data):
    fresh, shipped = kg.train_sensitivity(data / "ccc" / "ccc-all.csv"), Model.load()
    assert fresh.card["cross_validation"] == pytest.approx(
        shipped.card["cross_validation"], abs=2e-3
    )
    assert fresh.card["cross_validation"]["mse"] < 0.0229  # A constant prediction's.
    texts = pl.Series(["What a stupid idea.", "Thanks for the link."])
    assert fresh.predict(texts)["sensitivity"].to_list() == pytest.approx(
        shipped.predict(texts)["sensitivity"].to_list(), abs=1e-3
    )
