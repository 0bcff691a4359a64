"""Files to a `Corpus`, with one small reader for each layout."""

from pathlib import Path

from bs4.dammit import UnicodeDammit

from kg.corpus import ccc, hatexplain, jigsaw, plain
from kg.corpus.model import Corpus, ReadOptions
from kg.corpus.posts import TEXT_COLUMNS
from kg.corpus.sheet import Sheet, read_sheet
from kg.corpus.targets import known_targets, plain_name
from kg.errors import ToxkgError, listing

__all__ = ["Corpus", "ReadOptions", "read_corpus"]

PACKED = {b"PK\x03\x04": "a zip or Excel file", b"\x1f\x8b": "gzipped", b"PAR1": "Parquet"}


def read_corpus(path: Path, options: ReadOptions) -> Corpus:
    """Read a corpus in any layout, telling them apart by their columns."""
    with path.open(encoding=_encoding(path), newline="") as file:
        is_json = file.read(1000).lstrip("\ufeff \t\r\n")[:1] == "{" or path.suffix == ".json"
        file.seek(0)
        if is_json:
            corpus = hatexplain.read(path, file)
        else:
            names = [plain_name(options.text_column)] if options.text_column else TEXT_COLUMNS
            corpus = _read_table(read_sheet(path, file, names), options)
    if corpus.asked_groups:
        corpus.asked_groups = options.asked_groups or corpus.asked_groups
    corpus.labels_mean = options.labels_mean or corpus.labels_mean
    if unknown := [n for n in corpus.target_names() if plain_name(n) not in known_targets()]:
        corpus.notes.append(
            f"These targets are stored, but belong to none of the five groups: {listing(unknown)}."
        )
    return corpus


def _encoding(path: Path) -> str:
    data = path.read_bytes()
    if not data:
        raise ToxkgError(f"{path} is empty. Check that it was saved whole.")
    for signature, kind in PACKED.items():
        if data.startswith(signature):
            raise ToxkgError(f"{path} is {kind}. Unpack it or save it as CSV.")
    encoding = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).original_encoding
    # These names make Python drop the byte-order mark.
    marked = {"utf-8": "utf-8-sig", "utf-16le": "utf-16", "utf-16be": "utf-16"}
    return marked.get(encoding or "utf-8", encoding or "utf-8")


def _read_table(sheet: Sheet, options: ReadOptions) -> Corpus:
    for layout in (ccc, jigsaw):
        if layout.recognises(sheet):
            return plain.with_targets(layout.read(sheet, options), sheet, options)
    return plain.read(sheet, options)
