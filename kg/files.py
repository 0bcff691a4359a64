"""Writing a file whole or not at all."""

import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from kg.errors import ToxkgError
from kg.graph.folder import POINTER

STANDARD_OUTPUT = Path("-")


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Yield a new file that takes the place of `path` only if the block succeeds."""
    if path == STANDARD_OUTPUT:
        yield sys.stdout.buffer
        return
    if path.name == POINTER:
        raise ToxkgError(f"{path} is what makes a folder a graph. Choose another name.")
    if path.exists() and not path.is_file():  # A pipe or device cannot be replaced.
        with path.open("wb") as stream:
            yield stream
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")
    try:
        with draft.open("xb") as file:
            if path.exists():
                draft.chmod(path.stat().st_mode)
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
