"""A damaged model gives a message, never a traceback or a wrong number."""

import json

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

import kg
from kg.cli.sensitivity import card
from kg.sensitivity import neural
from kg.sensitivity.regressor import packed, unpacked
from support import voted

NEW = pl.Series(["w1 w2 clown", "w3"])


@pytest.fixture(scope="module", params=["fast", "linear", "forest"])
def saved(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    corpus = voted.corpus(folder / "toy.csv", voted.rows(count=30))
    kg.train_sensitivity(corpus, model=request.param).save(folder / "model.npz")
    return folder / "model.npz"


def refused(arrays, tmp_path):
    np.savez(tmp_path / "damaged.npz", **arrays)
    with pytest.raises(kg.ToxkgError, match=r"damaged\.npz is not a toxkg model, or is damaged"):
        kg.load_model(tmp_path / "damaged.npz").predict(NEW)


def test_no_array_may_be_missing_or_empty(saved, tmp_path):
    with np.load(saved) as file:
        whole = dict(file)
    for name in whole:
        refused({key: array for key, array in whole.items() if key != name}, tmp_path)
        refused(whole | {name: np.zeros(0)}, tmp_path)
    refused(whole | {"fingerprint": whole["fingerprint"][::-1]}, tmp_path)
    refused(whole | {"fold": whole["fold"] + 1}, tmp_path)
    refused(whole | {"scores": whole["scores"] * np.nan}, tmp_path)


@pytest.mark.parametrize(
    "damage",
    [
        lambda header: header["card"].pop("cross_validation"),
        lambda header: header["card"].pop("trained_on"),
        lambda header: header["outcomes"].pop(),
        lambda header: header["outcomes"][2]["in_context"].pop(),
        lambda header: header["outcomes"][0].update(panel=10**9),
    ],
)
def test_the_header_is_checked(saved, tmp_path, damage):
    with np.load(saved) as file:
        header = unpacked(file["header"])
        damage(header)
        refused(dict(file) | {"header": packed(header)}, tmp_path)


def test_any_byte_of_the_archives_directory_may_be_wrong(saved, tmp_path):
    whole = saved.read_bytes()
    start = whole.index(b"PK\x01\x02")
    for place in [*range(start, start + 46), *range(len(whole) - 22, len(whole))]:
        (tmp_path / "model").write_bytes(whole[:place] + b"\x61" + whole[place + 1 :])
        try:
            found = kg.load_model(tmp_path / "model").predict(NEW)
        except kg.ToxkgError:
            continue
        assert found["flip"].is_between(0, 1).all()


def test_a_neural_models_card_needs_no_pytorch(saved, tmp_path, monkeypatch):
    with np.load(saved) as file:
        header = unpacked(file["header"])
        header["card"]["kind"] = "accurate"
        np.savez(tmp_path / "neural.npz", **dict(file) | {"header": packed(header)})
    monkeypatch.setattr(neural, "find_spec", lambda name: None)
    shown = CliRunner().invoke(card, [str(tmp_path / "neural.npz"), "--json"])
    assert json.loads(shown.stdout) == header["card"]
