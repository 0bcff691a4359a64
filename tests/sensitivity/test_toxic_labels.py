import math
from types import SimpleNamespace

import numpy as np
import pytest

import kg
from kg.sensitivity.toxic_labels import ToxicLabels

MULTI = "multi_label_classification"
ODDS = [1, 3, 4]  # Sigmoids of 1/2, 3/4 and 4/5.


def probability(names, problem=None, wanted=(), activation=None):
    config = SimpleNamespace(
        id2label=dict(enumerate(names)), num_labels=len(names), problem_type=problem
    )
    logits = np.log([ODDS[: len(names)]])
    return ToxicLabels.choose(config, wanted, activation).probability(logits).item()


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ([["hate", "Toxic", "insult"], MULTI], 3 / 4),
        ([["non-toxic", "toxic"]], 3 / 4),
        ([["toxic", "neutral"]], 1 / 4),
        ([["LABEL_0", "LABEL_1"]], 3 / 4),
        ([["LABEL_0"]], 1 / 2),
        ([["hate speech", "normal", "offensive"]], 5 / 8),
        ([["a", "b", "c"], MULTI, ["A", "c"]], 4 / 5),
        ([["a", "b", "c"], None, ["b"], "sigmoid"], 3 / 4),
        ([["a", "b"], "regression", ["b"]], min(1, math.log(3))),
    ],
)
def test_outputs_become_a_probability(arguments, expected):
    assert probability(*arguments) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([["NEGATIVE", "POSITIVE"]], "NEGATIVE, POSITIVE. Choose one with --label"),
        ([["a", "b"], None, ["c"]], "no label 'c'. Its labels are: a, b"),
        ([["a", "b"], None, ["a", "b"]], "always score 1"),
        ([["a", "b"], None, ["a"], "tanh"], "no activation 'tanh'"),
    ],
)
def test_a_doubtful_label_is_not_guessed(arguments, message):
    with pytest.raises(kg.ToxkgError, match=message):
        probability(*arguments)
