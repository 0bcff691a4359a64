"""What to build, and the files that this names."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, get_args

from pyoxigraph import NamedNode

from kg import downloads
from kg.corpus import ReadOptions
from kg.errors import ToxkgError, listing
from kg.graph.vocabulary import CORE_FILES, DEFAULT_BASE
from kg.progress import Progress
from kg.sensitivity.model import SHIPPED

Method = Literal["default", "paper"]
CORE = "core"


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """Everything that decides what a graph holds."""

    corpora: Sequence[str | Path]
    ontologies: Sequence[str | Path] = ()
    terms: Path | None = None
    method: Method = "default"
    seed: int = 0
    model: Path = SHIPPED
    reading: ReadOptions = field(default_factory=ReadOptions)
    base: str = DEFAULT_BASE
    license: str | None = None

    def __post_init__(self) -> None:
        if not self.corpora:
            raise ToxkgError("There is nothing to build. Give at least one corpus.")
        if not (re.fullmatch(r"https?://[^/?#@]+/[^?#]*", self.base) and _is_iri(self.base)):
            raise ToxkgError(
                f"{self.base!r} cannot be a base IRI. Give one like https://data.example.org/audit/."
            )
        if self.license and not _is_iri(self.license):
            raise ToxkgError(f"The licence {self.license!r} is not an IRI. Give its web address.")
        if self.method not in get_args(Method):
            raise ToxkgError(f"{self.method!r} is no method. Choose: {listing(get_args(Method))}.")
        if self.method == "paper" and self.terms:
            raise ToxkgError("The paper's method takes no terms. Leave out --terms or --method.")
        if self.method == "paper" and not self.ontologies:
            raise ToxkgError(
                "The paper's method uses only the ontologies that you give. "
                f"Add --ontology gsso, or --ontology {CORE} for toxkg's own terms."
            )

    def ontology_files(self, progress: Progress) -> list[Path]:
        """Each ontology once, downloaded if need be. The default method adds the core terms."""
        files = [] if self.method == "paper" else list(CORE_FILES)
        for source in self.ontologies:
            if str(source).lower() == CORE and not Path(source).is_file():
                files += CORE_FILES
            else:
                files.append(downloads.locate(source, downloads.ONTOLOGIES, progress))
        return list({file.resolve(): file for file in files}.values())

    def corpus_files(self, progress: Progress) -> dict[str, Path]:
        """Each corpus under its name: the file's, with its folder's if another file shares it."""
        files = [downloads.locate(source, downloads.CORPORA, progress) for source in self.corpora]
        stems = Counter(file.stem for file in files)
        named: dict[str, Path] = {}
        for file in files:
            unique = stems[file.stem] == 1
            name = file.stem if unique else f"{file.resolve().parent.name}-{file.stem}"
            if name in named:
                raise ToxkgError(
                    f"{named[name]} and {file} would both be the corpus {name!r}. "
                    "Rename one, or leave it out."
                )
            named[name] = file
        return named


def _is_iri(text: str) -> bool:
    try:
        NamedNode(text)
    except ValueError:
        return False
    return True
