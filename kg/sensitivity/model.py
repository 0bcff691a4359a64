"""A trained sensitivity model: predicting with it, and its file."""

import hashlib
import json
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from kg.errors import ToxkgError
from kg.files import replacing
from kg.sensitivity.ngrams import post_words, word_ngrams

FORMAT_VERSION = 1
SHIPPED = Path(__file__).with_name("fast.npz")
BATCH_POSTS = 50_000


def fingerprints(texts: pl.Series) -> pl.Series:
    """A stable 64-bit hash of each text, whatever its line ends or surrounding spaces."""
    plain = texts.str.replace_all("\r", "", literal=True).str.strip_chars().cast(pl.Binary)
    digests = b"".join(hashlib.blake2b(text, digest_size=8).digest() for text in plain.to_list())
    return pl.Series("fingerprint", np.frombuffer(digests, "<u8"))


@dataclass(frozen=True)
class Model:
    """A linear model of |δ|.

    `card` says what it was trained on and how well it did. `held_out` has, for each training
    post, the prediction of a model that was fitted without it.
    """

    card: dict[str, Any]
    intercept: float
    weights: pl.DataFrame
    held_out: pl.DataFrame

    def title(self, cross_validated: bool = False) -> str:
        """How the graph names the model, or the stand-in for it on its training posts."""
        name = f"{self.card['kind']}, trained on {self.card['trained_on']}"
        return f"{name}, cross-validated" if cross_validated else name

    def predict(self, texts: pl.Series) -> pl.DataFrame:
        """Each text's `sensitivity`, and whether that is `cross_validated`.

        A training post gets its held-out prediction, so none is flattered by having been seen.
        """
        starts = range(0, max(len(texts), 1), BATCH_POSTS)
        fitted = np.concatenate([self._fitted(texts.slice(at, BATCH_POSTS)) for at in starts])
        return (
            pl.DataFrame({"fingerprint": fingerprints(texts), "fitted": fitted})
            .join(self.held_out, on="fingerprint", how="left", maintain_order="left")
            .select(
                sensitivity=pl.coalesce("prediction", "fitted").clip(0, 1).round(6),
                cross_validated=pl.col("prediction").is_not_null(),
            )
        )

    def _fitted(self, texts: pl.Series) -> "np.ndarray[Any, Any]":
        words = post_words(texts)
        ngrams = word_ngrams(words["word"]).join(self.weights, on="ngram")
        terms = words.join(ngrams.group_by("word").agg(pl.col("weight").sum()), on="word")
        products = (terms["value"] * terms["weight"]).to_numpy()
        return self.intercept + np.bincount(terms["row"].to_numpy(), products, len(texts))

    def save(self, path: str | Path) -> None:
        """Write the model as NumPy arrays and JSON, which load without running any code."""
        header = {
            "format": FORMAT_VERSION,
            "card": self.card,
            "intercept": self.intercept,
            "ngrams": self.weights["ngram"].to_list(),
        }
        with replacing(Path(path)) as file:
            np.savez_compressed(
                file,
                header=np.frombuffer(json.dumps(header).encode(), np.uint8),
                weights=self.weights["weight"].to_numpy().astype(np.float32),
                fingerprints=self.held_out["fingerprint"].to_numpy(),
                predictions=self.held_out["prediction"].to_numpy().astype(np.float32),
            )

    @classmethod
    def load(cls, path: str | Path = SHIPPED) -> Self:
        """Read a model that `save` wrote; by default, the one that comes with toxkg."""
        remedy = "Make one with: toxkg sensitivity train CORPUS -o MODEL"
        if not Path(path).is_file():
            raise ToxkgError(f"There is no model file {path}. {remedy}")
        try:
            with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
                header = json.loads(arrays["header"].tobytes())
                if header["format"] > FORMAT_VERSION:
                    raise ToxkgError(f"{path} was made by a newer toxkg. Upgrade to use it.")
                weights = {"ngram": header["ngrams"], "weight": arrays["weights"].astype(float)}
                held_out = {
                    "fingerprint": arrays["fingerprints"],
                    "prediction": arrays["predictions"].astype(float),
                }
            return cls(
                header["card"], header["intercept"], pl.DataFrame(weights), pl.DataFrame(held_out)
            )
        except (zipfile.BadZipFile, zlib.error, KeyError, ValueError) as error:
            raise ToxkgError(f"{path} is not a toxkg model, or is damaged. {remedy}") from error
