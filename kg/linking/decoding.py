"""A hand-edited file's bytes as text."""

import codecs
from pathlib import Path

from kg.errors import ToxkgError


def decoded(path: Path, data: bytes) -> str:
    """The text of a file in UTF-8, which TOML and OBO both require, with plain line ends."""
    data = data.removeprefix(codecs.BOM_UTF8)
    try:
        text = data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ToxkgError(
            f"{path}, line {line}: the text is not UTF-8. Save it as UTF-8."
        ) from error
    return text.replace("\r\n", "\n").replace("\r", "\n")
