"""A graph on disk: a folder of builds, and a pointer to the one that is current.

A writer fills a new build and then replaces the pointer in one step, so readers see the old graph
or the new one, never a mixture. Readers hold a shared lock on their build, which keeps it from
being deleted under them.
"""

import json
import os
import re
import secrets
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import portalocker
from portalocker import LockFlags

from kg.errors import ToxkgError

FORMAT_VERSION = 1
POINTER = "toxkg.json"
WRITER_LOCK = "toxkg.lock"
BUILDS = "builds"
READER_LOCK = "readers.lock"
CONDEMNED = "condemned"
STORE = "store"
LEXICON = "lexicon.parquet"
INPUTS = "inputs"  # The corpora as tables, and the recipe: enough to build again.
ALONE = "corpora"  # Where there are several, a store of each by itself.
CHECKSUMS = "checksums.json"
# Beside the builds, because no build could make them again.
REVIEWS = VERDICTS, SAMPLES, SCORES = "verdicts.jsonl", "samples.jsonl", "scores.jsonl"
ERASURES = "erasures.jsonl"
JOURNALS = (*REVIEWS, ERASURES)


def is_url(graph: Path | str) -> bool:
    """Whether this is an endpoint's address. As a `Path`, one has lost a slash."""
    return bool(re.match("https?:/", str(graph), re.IGNORECASE))


def shown(graph: Path | str) -> str:
    """A folder or a URL for a message, without the URL's parameters, which may hold a key."""
    return re.sub(r"\?[^#]*", "", str(graph)) if is_url(graph) else str(graph)


def refuse_url(graph: Path | str) -> None:
    """Refuse an endpoint where only a folder will do."""
    if is_url(graph):
        raise ToxkgError(
            "This needs the graph's folder: of the commands, only query, report and serve take a "
            "URL. Use the folder, and after a change run: toxkg publish FOLDER URL"
        )


def current_build(graph: Path) -> Path:
    """The folder of the graph's last finished build."""
    refuse_url(graph)
    pointer = graph / POINTER
    if not pointer.is_file():
        problem = "does not exist" if not graph.exists() else "holds no finished toxkg graph"
        raise ToxkgError(f"{graph} {problem}. Make one with: toxkg build CORPUS -o {graph}")
    try:
        contents = json.loads(pointer.read_bytes())
        if contents["format"] > FORMAT_VERSION:
            raise ToxkgError(
                f"{graph} has format version {contents['format']}, and this toxkg knows only "
                f"versions up to {FORMAT_VERSION}. Upgrade toxkg."
            )
        return graph / BUILDS / Path(contents["build"]).name
    except (ValueError, KeyError, TypeError) as error:
        raise ToxkgError(
            f"{pointer} is damaged. Restore it from a copy, or build into a new folder."
        ) from error


def hold_current_build(graph: Path) -> tuple[Path, IO[bytes]]:
    """The current build, and an open file that protects it from deletion until it is closed."""
    while True:
        build = current_build(graph)
        try:
            hold = hold_build(build)
        except FileNotFoundError as error:
            if current_build(graph) == build:
                raise ToxkgError(f"{build} is missing or incomplete. Build it again.") from error
            continue
        if current_build(graph) == build:
            return build, hold
        hold.close()


def hold_build(build: Path) -> IO[bytes]:
    """An open file that protects the build from deletion until it is closed."""
    hold = (build / READER_LOCK).open("rb")
    portalocker.lock(hold, LockFlags.SHARED)
    return hold


def check_writable(graph: Path) -> None:
    """Refuse a path that holds anything but a graph that this version understands."""
    refuse_url(graph)
    if (graph / POINTER).exists():
        current_build(graph)
        return
    is_free = not graph.exists() or (
        graph.is_dir() and all(path.name in JOURNALS for path in graph.iterdir())
    )
    if not is_free and not (graph / WRITER_LOCK).exists():
        raise ToxkgError(
            f"{graph} exists and is not a toxkg graph, so it was left alone. "
            "Choose a new or empty folder."
        )


@contextmanager
def new_build(graph: Path) -> Iterator[Path]:
    """Yield an empty build folder, which becomes current only if the block succeeds."""
    check_writable(graph)
    is_new = not graph.exists()
    graph.mkdir(parents=True, exist_ok=True)
    with (graph / WRITER_LOCK).open("ab") as lock:
        if not _lock_alone(lock):
            raise ToxkgError(f"Another toxkg is writing to {graph}. Wait for it to finish.")
        _remove_unused_builds(graph)
        for draft in graph.glob(".*.jsonl.*.part"):  # From a kill during an erasure.
            draft.unlink()
        build = graph / BUILDS / secrets.token_hex(8)
        build.mkdir(parents=True)
        try:
            (build / READER_LOCK).touch()
            yield build
            _point_to(build, graph)
        finally:
            _remove_unused_builds(graph)
            if is_new and not (graph / POINTER).exists():
                with suppress(OSError):
                    (graph / BUILDS).rmdir()
                    (graph / WRITER_LOCK).unlink()
                    graph.rmdir()


def condemn(graph: Path, spared: Path) -> None:
    """Have every other build go once it is not current, even if somebody is reading it.

    The mark is on disk, so that the next writer deletes them if this one is killed.
    """
    for build in _builds(graph):
        if build != spared:
            (build / CONDEMNED).touch()


def condemned(graph: Path) -> list[Path]:
    """The earlier builds that hold erased text, and are still there."""
    current = current_build(graph)
    return [each for each in _builds(graph) if each != current and (each / CONDEMNED).exists()]


def stores(build: Path) -> list[Path]:
    """A build's store, then those of its corpora by themselves."""
    return [build / STORE, *sorted((build / ALONE).glob(f"*/{STORE}"))]


def damage(build: Path, under: str = "") -> list[str]:
    """Each of a build's files, or of those under one folder, that is not as it was written."""
    try:
        expected = dict(json.loads((build / CHECKSUMS).read_bytes()))
    except (OSError, ValueError, TypeError):
        return [f"{CHECKSUMS} cannot be read"]
    return [
        f"{name} {'has changed' if (build / name).exists() else 'is missing'}"
        for name, checksum in expected.items()
        if name.startswith(under)
        and not ((build / name).is_file() and _checksum(build / name) == checksum)
    ]


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum


def _point_to(build: Path, graph: Path) -> None:
    # The store's own diary is the one file that opening it may change.
    files = [path for path in build.rglob("*") if path.is_file() and not path.match("LOG*")]
    files = [path for path in files if path.name not in (CHECKSUMS, CONDEMNED)]
    checksums = {path.relative_to(build).as_posix(): _checksum(path) for path in sorted(files)}
    (build / CHECKSUMS).write_text(json.dumps(checksums, indent=1) + "\n")
    draft = build / POINTER
    draft.write_text(json.dumps({"format": FORMAT_VERSION, "build": build.name}) + "\n")
    # A power cut must not leave the pointer ahead of the files.
    for path in [*build.rglob("*"), build, build.parent]:
        _sync(path)
    draft.replace(graph / POINTER)
    _sync(graph)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _builds(graph: Path) -> list[Path]:
    return sorted((graph / BUILDS).glob("[0-9a-f]" * 16))


def _remove_unused_builds(graph: Path) -> None:
    current = current_build(graph) if (graph / POINTER).exists() else None
    for build in _builds(graph):
        if build == current:
            continue
        with (build / READER_LOCK).open("ab") as lock:
            unused = _lock_alone(lock)
        if unused or (build / CONDEMNED).exists():
            shutil.rmtree(build, ignore_errors=True)


def _lock_alone(file: IO[bytes]) -> bool:
    try:
        portalocker.lock(file, LockFlags.EXCLUSIVE | LockFlags.NON_BLOCKING)
    except portalocker.AlreadyLocked:
        return False
    return True
