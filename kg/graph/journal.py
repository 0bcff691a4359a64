"""What a rebuild cannot make again, in append-only files beside the builds.

Each line is one whole import or draw, so a line that a crash tore is one that never happened.
"""

import getpass
import json
import os
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from kg.errors import ToxkgError
from kg.files import replacing


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One import, draw or erasure. Each row opens with a corpus's name and a post's id."""

    by: str
    at: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    file: str
    sha256: str
    details: dict[str, Any] = field(default_factory=dict)
    rows: list[list[Any]]


def read(path: Path) -> list[Entry]:
    """A journal's entries, oldest first."""
    entries = []
    for number, line in enumerate(_whole_lines(path).splitlines(), 1):
        try:
            if line.strip():
                entries.append(Entry(**json.loads(line)))
        except (ValueError, TypeError) as error:
            raise ToxkgError(
                f"{path}, line {number} is damaged. Restore the file from a copy, or delete that "
                "line and import its source again."
            ) from error
    return entries


def append(path: Path, entry: Entry) -> None:
    """Add an entry durably. The caller holds the graph's writer lock."""
    whole = _whole_lines(path)
    with path.open("ab") as file:
        file.truncate(len(whole))
        if whole and not whole.endswith(b"\n"):
            file.write(b"\n")
        file.write(_line(entry))
        file.flush()
        os.fsync(file.fileno())


def rewrite(path: Path, entries: list[Entry]) -> None:
    """Replace a journal in one step. Only an erasure has cause to."""
    with replacing(path) as file:
        file.writelines(map(_line, entries))
        file.flush()
        os.fsync(file.fileno())


def _line(entry: Entry) -> bytes:
    return json.dumps(vars(entry), separators=(",", ":")).encode() + b"\n"


def user() -> str:
    """Who is running toxkg."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # Containers often run as a user without a name.
        return "unknown"


def _whole_lines(path: Path) -> bytes:
    data = path.read_bytes() if path.exists() else b""
    lines, end, last = data.rpartition(b"\n")
    try:
        json.loads(last)
    except ValueError:
        return lines + end
    return data
