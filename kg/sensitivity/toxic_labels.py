"""Which of a classifier's outputs mean toxic, and how they become one probability."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from kg.corpus.targets import plain_name
from kg.errors import ToxkgError, listing

TOXIC = ("toxic", "toxicity")
KINDS_OF_TOXIC = ("hate", "hateful", "hate_speech", "hatespeech", "offensive", "abusive")
UNNAMED_PAIR = ["label_0", "label_1"]


@dataclass(frozen=True)
class ToxicLabels:
    """The labels that count as toxic, among all of a classifier's."""

    names: list[str]
    toxic: list[int]
    activation: str

    @classmethod
    def choose(cls, config: Any, wanted: Sequence[str], activation: str | None) -> Self:
        """Follow the user's choice, or else a Hugging Face model's configuration."""
        names = [str(config.id2label[at]) for at in range(config.num_labels)]
        plain = [plain_name(name) for name in names]
        choices = f"Its labels are: {listing(names, most=30)}."
        if unknown := [label for label in wanted if plain_name(label) not in plain]:
            raise ToxkgError(f"The model has no label {unknown[0]!r}. {choices}")
        toxic = sorted({plain.index(plain_name(label)) for label in wanted}) or _likely(plain)
        if not toxic:
            raise ToxkgError(
                f"Cannot tell which label means toxic. {choices} Choose one with --label."
            )
        activation = activation or _usual_activation(config)
        if activation not in ("sigmoid", "softmax", "none"):
            raise ToxkgError(
                f"There is no activation {activation!r}. Choose sigmoid, softmax or none."
            )
        if activation == "softmax" and len(toxic) == len(names):
            raise ToxkgError(
                "Under softmax, all the labels together always score 1. Choose fewer with "
                "--label, or use --activation sigmoid."
            )
        return cls(names, toxic, activation)

    def probability(self, logits: NDArray[Any]) -> NDArray[Any]:
        """For each row. Labels that exclude each other add up; of others, the highest counts."""
        from scipy.special import expit, softmax

        if self.activation == "softmax":
            toxic = softmax(logits, axis=1)[:, self.toxic].sum(axis=1)
        else:
            highest = logits[:, self.toxic].max(axis=1)
            toxic = expit(highest) if self.activation == "sigmoid" else highest
        return np.asarray(toxic).clip(0, 1)

    def __str__(self) -> str:
        chosen = " or ".join(self.names[at] for at in self.toxic)
        return f"Label: {chosen}. Activation: {self.activation}."


def _likely(names: list[str]) -> list[int]:
    if len(names) == 1 or names == UNNAMED_PAIR:
        return [len(names) - 1]
    general = [at for at, name in enumerate(names) if name in TOXIC]
    return general or [at for at, name in enumerate(names) if name in KINDS_OF_TOXIC]


def _usual_activation(config: Any) -> str:
    if stated := getattr(config, "function_to_apply", None):
        return str(stated).lower()
    if config.problem_type == "regression":
        return "none"
    is_multi_label = config.problem_type == "multi_label_classification"
    return "sigmoid" if is_multi_label or config.num_labels == 1 else "softmax"
