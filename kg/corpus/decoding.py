"""A file's bytes as text."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TextIO

from bs4.dammit import UnicodeDammit

from kg.errors import ToxkgError

SAMPLE_BYTES = 1 << 23
# Python's names for them, which drop a byte-order mark.
ENCODINGS = {
    "utf-8": "utf-8-sig",
    "utf-16le": "utf-16",
    "utf-16be": "utf-16",
    "windows-1252": "cp1252",
}
UTF8_ONLY = re.compile(rb"\xc3[\x80-\xbf]|[\xe2\xef\xf0][\x80-\xbf]{2}")
UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


@contextmanager
def decoded(path: Path, file: IO[bytes]) -> Iterator[TextIO]:
    """Yield the text, with its line ends as they are."""
    sample = _sample(file)
    guess = UnicodeDammit(sample, user_encodings=["utf-8", "windows-1252"]).original_encoding
    encoding = ENCODINGS.get(guess or "", "utf-8-sig")
    # Damaged Unicode also decodes as Windows-1252, to nonsense throughout.
    if sample.startswith(UTF16_MARKS):
        encoding = "utf-16"
    elif encoding == "cp1252" and UTF8_ONLY.search(sample):
        encoding = "utf-8-sig"
    file.seek(0)
    text = io.TextIOWrapper(file, encoding, newline="")
    try:
        yield text
    except UnicodeDecodeError as error:
        text.seek(0)
        text.reconfigure(errors="replace")
        line = next((number for number, line in enumerate(text, 1) if "\ufffd" in line), 1)
        raise ToxkgError(
            f"{path}, line {line}: the text is damaged or in an encoding that toxkg does not "
            "read. Save the file as UTF-8."
        ) from error
    finally:
        text.detach()


def read_text(path: Path) -> str:
    """The whole of a small file, with plain line ends."""
    with path.open("rb") as file, decoded(path, file) as text:
        return re.sub("\r\n?", "\n", text.read())


def _sample(file: IO[bytes]) -> bytes:
    """The first stretch that is not plain ASCII, ending between two characters."""
    file.seek(0)
    while (block := file.read(SAMPLE_BYTES)).isascii():
        if not block:
            return b" "
    sample = bytearray(block)
    while not sample[-2:].isascii() and len(sample) < 2 * SAMPLE_BYTES and (more := file.read(2)):
        sample += more
    return bytes(sample)
