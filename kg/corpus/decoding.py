"""A file's bytes as text."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TextIO

from bs4.dammit import UnicodeDammit

from kg.errors import ToxkgError

SAMPLE_BYTES = 1 << 23
UTF8_ONLY = re.compile(rb"\xc3[\x80-\xbf]|[\xe2\xef\xf0][\x80-\xbf]{2}")
# By a byte-order mark, or else by the zeros in a header's first letters. UTF-32's mark must come
# first, because it opens with UTF-16's.
WIDE_STARTS = {
    "utf-32": rb"\xff\xfe\0\0|\0\0\xfe\xff",
    "utf-16": rb"\xff\xfe|\xfe\xff",
    "utf-16-le": rb"([^\0]\0){2}",
    "utf-16-be": rb"(\0[^\0]){2}",
}


@contextmanager
def decoded(path: Path, file: IO[bytes]) -> Iterator[TextIO]:
    """Yield the text, with its line ends as they are."""
    encoding = _encoding(file)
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


def _encoding(file: IO[bytes]) -> str:
    """Python's name for the file's encoding, which drops a byte-order mark."""
    file.seek(0)
    start = file.read(4)
    for encoding, pattern in WIDE_STARTS.items():
        if re.match(pattern, start):
            return encoding
    sample = _sample(file)
    guess = UnicodeDammit(sample, user_encodings=["utf-8", "windows-1252"]).original_encoding
    # Damaged UTF-8 also decodes as Windows-1252, to nonsense throughout.
    return "cp1252" if guess == "windows-1252" and not UTF8_ONLY.search(sample) else "utf-8-sig"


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
