"""A trained sensitivity model: predicting with it, and its file."""

import zipfile
import zlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from kg.errors import ToxkgError
from kg.files import replacing
from kg.sensitivity.card import basis
from kg.sensitivity.examples import fingerprints
from kg.sensitivity.kinds import class_of
from kg.sensitivity.outcomes import Outcomes
from kg.sensitivity.regressor import TARGETS, Matrix, Regressor, packed, part_of, unpacked

FORMAT_VERSION = 1
SHIPPED = Path(__file__).with_name("fast.npz")
LARGEST_BYTES = 8 << 30  # Unpacked.
REGRESSOR = "regressor/"


@dataclass(frozen=True)
class HeldOut:
    """Each training post's `fingerprint`, in order, and its `scores` from the `fold` it was in."""

    fingerprint: "np.ndarray[Any, Any]"
    fold: "np.ndarray[Any, Any]"
    scores: "np.ndarray[Any, Any]"


@dataclass(frozen=True)
class Model:
    """A regressor, and what stands in for it on the posts that it was trained on.

    `card` says what those were and how well it did. `outcomes` has one for each fold, fitted
    without that fold, and last the regressor's own.
    """

    card: dict[str, Any]
    regressor: Regressor
    outcomes: list[Outcomes]
    held_out: HeldOut

    def title(self, cross_validated: bool = False, with_votes: bool = False) -> str:
        """How the graph names the model, or the stand-in for it on its training posts."""
        name = f"{self.card['kind']}, trained on {self.card['trained_on']}, {basis(with_votes)}"
        return f"{name}, cross-validated" if cross_validated else name

    def predict(self, texts: pl.Series, votes: pl.DataFrame | None = None) -> pl.DataFrame:
        """Each text's `sensitivity`, `shift` and chance of a `flip`.

        `votes` has each text's `raters` without the parent and their toxic `share`, or nulls;
        `with_votes` says where they were used. A training post is `cross_validated`: it is
        predicted by a model that never saw it.
        """
        held, prints = self.held_out, fingerprints(texts).to_numpy()
        nearest = np.searchsorted(held.fingerprint, prints).clip(max=len(held.fold) - 1)
        seen = held.fingerprint[nearest] == prints
        scores: Matrix = held.scores[nearest].astype(float)
        if not seen.all():
            scores[~seen] = self.regressor.score(texts.filter(~seen))
        folds = np.where(seen, held.fold[nearest], -1)
        predicted = np.zeros((len(texts), len(TARGETS)))
        for fold in np.unique(folds):
            rows = folds == fold
            known = None if votes is None else votes.filter(rows)
            predicted[rows] = self.outcomes[fold].predict(scores[rows], known).to_numpy()
        return pl.DataFrame(predicted.round(6) + 0.0, TARGETS, orient="row").with_columns(
            cross_validated=seen,
            with_votes=False if votes is None else votes["share"].is_not_null(),
        )

    def save(self, path: str | Path) -> None:
        """Write the model as NumPy arrays and JSON, which load without running any code."""
        header = {
            "format": FORMAT_VERSION,
            "card": self.card,
            "outcomes": list(map(asdict, self.outcomes)),
        }
        arrays = {REGRESSOR + name: array for name, array in self.regressor.arrays.items()}
        with replacing(Path(path)) as file:
            np.savez_compressed(
                file, allow_pickle=False, header=packed(header), **vars(self.held_out), **arrays
            )

    @classmethod
    def load(cls, path: str | Path = SHIPPED) -> Self:
        """Read a model that `save` wrote; by default, the one that comes with toxkg."""
        remedy = "Make one with: toxkg sensitivity train CORPUS -o MODEL"
        if not Path(path).is_file():
            raise ToxkgError(f"There is no model file {path}. {remedy}")
        try:
            with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file) as saved:
                assert saved.zip
                if sum(each.file_size for each in saved.zip.infolist()) > LARGEST_BYTES:
                    raise ToxkgError(f"{path} unpacks to over {LARGEST_BYTES >> 30} GB. {remedy}")
                header = unpacked(saved["header"])
                if header["format"] > FORMAT_VERSION:
                    raise ToxkgError(f"{path} was made by a newer toxkg. Upgrade to use it.")
                arrays = part_of(saved, REGRESSOR)
                held_out = HeldOut(saved["fingerprint"], saved["fold"], saved["scores"])
            outcomes = [Outcomes(**each) for each in header["outcomes"]]
            return cls(header["card"], class_of(header["card"]["kind"])(arrays), outcomes, held_out)
        except (zipfile.BadZipFile, zlib.error, KeyError, TypeError, ValueError) as error:
            raise ToxkgError(f"{path} is not a toxkg model, or is damaged. {remedy}") from error
