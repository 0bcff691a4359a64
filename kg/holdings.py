"""A graph's corpora: read from the user's files, and kept with each build as tables."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import polars as pl

from kg import downloads
from kg.corpus import Corpus, ReadOptions, corpus_name, is_annotations_only, read_corpus
from kg.corpus.frames import FRAME
from kg.corpus.merging import merge
from kg.corpus.model import TABLES
from kg.errors import ToxkgError
from kg.graph.provenance import Origin
from kg.progress import Progress

# A path or a download's name, or else a pandas or Polars frame.
CorpusSource = str | Path | Any
INDEX = "corpora.json"
FRAME_NAME = "frame"


@dataclass(frozen=True)
class Holding:
    """One corpus of a graph, and the files that it came from."""

    name: str
    corpus: Corpus
    origins: list[Origin]


@dataclass(frozen=True)
class Intake:
    """Reads corpora, all with the same options. `sift` takes erased posts out of an addition."""

    options: ReadOptions
    license: str | None
    own_groups: Mapping[str, list[str]]
    progress: Progress
    sift: Callable[[Holding], Holding] = lambda holding: holding

    def read_all(
        self, sources: Sequence[CorpusSource] | Mapping[str, CorpusSource]
    ) -> list[Holding]:
        """A holding for each source. A file of annotations alone joins the corpus before it."""
        given = sources.values() if isinstance(sources, Mapping) else sources
        located = [self.locate(source) for source in given]
        names = list(sources) if isinstance(sources, Mapping) else _names(located)
        holdings: list[Holding] = []
        for name, source in zip(names, located, strict=True):
            if holdings and is_annotations_only(source, self.options):
                holdings[-1] = self.add(holdings[-1], source)
            elif name in [each.name for each in holdings]:
                raise ToxkgError(
                    f"Two corpora would both be {name!r}. Rename one, or leave it out."
                )
            else:
                holdings.append(self.read(name, source))
        if not holdings:
            raise ToxkgError("There is nothing to build. Give at least one corpus.")
        return holdings

    def locate(self, source: CorpusSource) -> CorpusSource:
        """A source's file, downloaded if need be. A frame stays as it is."""
        if isinstance(source, str | Path):
            return downloads.locate(source, downloads.CORPORA, self.progress)
        return source

    def read(self, name: str, source: CorpusSource, earlier: Corpus | None = None) -> Holding:
        """One located source. If it is to join an `earlier` corpus, it need have no texts."""
        with self.progress.stage(f"Reading {source.name if isinstance(source, Path) else name}"):
            corpus = read_corpus(
                source, self.options, self.own_groups, texts_optional=bool(earlier), earlier=earlier
            )
        if isinstance(source, Path):
            origin = Origin.of(source, downloads.license_of(source) or self.license)
        else:
            origin = Origin(FRAME_NAME, _digest(corpus), self.license)
        return Holding(name, corpus, [origin])

    def add(self, holding: Holding, source: CorpusSource) -> Holding:
        """The holding with a located source's posts and annotations in it."""
        new = self.sift(self.read(holding.name, source, holding.corpus))
        corpus = merge(
            holding.corpus, new.corpus, str(source) if isinstance(source, Path) else FRAME
        )
        origins = [each for each in new.origins if each not in holding.origins]
        return Holding(holding.name, corpus, holding.origins + origins)


def _digest(corpus: Corpus) -> str:
    """A hash of what was read from a frame, which has no file to hash."""
    digest = hashlib.sha256()
    for table in TABLES:
        for rows in getattr(corpus, table).iter_slices():
            digest.update(rows.write_ndjson().encode())
    return digest.hexdigest()


def name_of(source: CorpusSource) -> str:
    """What a located source's corpus is called, unless the user says."""
    return corpus_name(source) if isinstance(source, Path) else FRAME_NAME


def _names(sources: list[CorpusSource]) -> list[str]:
    """Each source's name, with its folder's if another has the same one. Frames are numbered."""
    uses = Counter(map(name_of, sources))
    names: list[str] = []
    for number, source in enumerate(sources, 1):
        name = name_of(source)
        if isinstance(source, Path) and uses[name] > 1:
            name = f"{source.resolve().parent.name}-{name}"
        elif not isinstance(source, Path) and name in names:
            name = f"{name}-{number}"
        names.append(name)
    return names


def save(holdings: Sequence[Holding], folder: Path) -> None:
    """Write each corpus's tables as Parquet, and the rest as JSON."""
    folder.mkdir(exist_ok=True)
    index = []
    for number, each in enumerate(holdings, 1):
        for table in TABLES:
            path = folder / f"corpus-{number}-{table}.parquet"
            getattr(each.corpus, table).write_parquet(path, compression="lz4", statistics=False)
        rest = {
            f.name: getattr(each.corpus, f.name) for f in fields(Corpus) if f.name not in TABLES
        }
        index.append(
            {"name": each.name, "origins": list(map(asdict, each.origins)), "corpus": rest}
        )
    (folder / INDEX).write_text(json.dumps(index, indent=1) + "\n")


def load(folder: Path) -> list[Holding]:
    """Read what `save` wrote."""
    holdings = []
    for number, each in enumerate(json.loads((folder / INDEX).read_bytes()), 1):
        paths = {table: folder / f"corpus-{number}-{table}.parquet" for table in TABLES}
        parts = {table: pl.read_parquet(path, glob=False) for table, path in paths.items()}
        parts |= each["corpus"] | {"asked_groups": tuple(each["corpus"]["asked_groups"])}
        origins = [Origin(**origin) for origin in each["origins"]]
        holdings.append(Holding(each["name"], Corpus(**parts), origins))  # type: ignore[arg-type]
    return holdings
