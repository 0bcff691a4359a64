"""Files to a `Corpus`, with one small reader for each layout."""

import re
from collections.abc import Mapping
from pathlib import Path

from bs4.dammit import UnicodeDammit

from kg.corpus import ccc, hatexplain, jigsaw, plain
from kg.corpus.model import Corpus, ReadOptions
from kg.corpus.posts import ID_COLUMNS, TEXT_COLUMNS
from kg.corpus.sheet import Sheet, read_sheet
from kg.corpus.targets import group_of, plain_name
from kg.errors import ToxkgError, listing

__all__ = [
    "Corpus",
    "ReadOptions",
    "corpus_name",
    "encoding_of",
    "is_annotations_only",
    "read_corpus",
]

PACKED = {b"PK\x03\x04": "a zip or Excel file", b"\x1f\x8b": "gzipped", b"PAR1": "Parquet"}
# Python's names for them, which drop a byte-order mark.
ENCODINGS = {
    "utf-8": "utf-8-sig",
    "utf-16le": "utf-16",
    "utf-16be": "utf-16",
    "windows-1252": "cp1252",
}
UTF8_ONLY = re.compile(rb"\xc3[\x80-\xbf]|[\xe2\xef\xf0][\x80-\xbf]{2}")


def corpus_name(path: Path) -> str:
    """What a file's corpus is called."""
    return path.stem


def is_annotations_only(path: Path, options: ReadOptions) -> bool:
    """Whether a file speaks of posts whose texts are elsewhere."""
    return False


def read_corpus(
    path: Path,
    options: ReadOptions,
    own_groups: Mapping[str, list[str]] | None = None,
    *,
    texts_optional: bool = False,
) -> Corpus:
    """Read a corpus in any layout, telling them apart by their columns.

    `own_groups` has the user's own groups, each with the labels that mean it.
    """
    encoding = encoding_of(path)
    with path.open(encoding=encoding, newline="") as file:
        is_json = file.read(1000).lstrip()[:1] == "{" or path.suffix == ".json"
        file.seek(0)
        if is_json:
            corpus = hatexplain.read(path, file)
            if options.id_column or options.text_column or options.targets_column:
                corpus.notes.append("This layout has no columns, so their options did not apply.")
        else:
            texts = [plain_name(options.text_column)] if options.text_column else TEXT_COLUMNS
            others = {*ID_COLUMNS, *plain.TARGETS_COLUMNS, plain_name(options.id_column or "id")}
            corpus = _read_table(read_sheet(path, file, texts, others), options)
    meanings = {
        plain_name(label): group
        for group, labels in (own_groups or {}).items()
        for label in (group, *labels)
    }
    names = {name: plain_name(name) for name in corpus.target_names()}
    corpus.own_groups = {name: meanings[name] for name in names.values() if name in meanings}
    if corpus.asked_groups:
        # Annotators were asked about one of the user's groups only if they ever gave it.
        asked = options.asked_groups or corpus.asked_groups
        corpus.asked_groups = (*asked, *sorted(set(corpus.own_groups.values())))
    corpus.labels_mean = options.labels_mean or corpus.labels_mean
    if encoding == "cp1252":
        corpus.notes.append("The file is not UTF-8, so it was read as Windows-1252.")
    if unknown := [name for name in names if not (group_of(name) or names[name] in meanings)]:
        corpus.notes.append(
            "These targets are in no group, so a post with no other counts as "
            f"none: {listing(unknown)}."
        )
    return corpus


def encoding_of(path: Path) -> str:
    """The encoding in which to read a text file, if toxkg can read it at all."""
    data = path.read_bytes()
    if not data:
        raise ToxkgError(f"{path} is empty. Check that it was saved whole.")
    for signature, kind in PACKED.items():
        if data.startswith(signature):
            raise ToxkgError(f"{path} is {kind}. Unpack it or save it as CSV.")
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    encoding = ENCODINGS.get(decoded.original_encoding or "")
    # UTF-8 with one damaged byte also decodes as Windows-1252, to nonsense throughout.
    misread = encoding == "cp1252" and UTF8_ONLY.search(data)
    broken_utf16 = data.startswith((b"\xff\xfe", b"\xfe\xff")) and encoding != "utf-16"
    if encoding is None or misread or broken_utf16 or decoded.contains_replacement_characters:
        line = data.decode(errors="replace").partition("\ufffd")[0].count("\n") + 1
        raise ToxkgError(
            f"{path}, line {line}: the text is damaged or in an encoding that toxkg does not "
            "read. Save the file as UTF-8."
        )
    return encoding


def _read_table(sheet: Sheet, options: ReadOptions) -> Corpus:
    for layout in (ccc, jigsaw):
        if layout.recognises(sheet):
            return plain.with_targets(layout.read(sheet, options), sheet, options)
    return plain.read(sheet, options)
