"""The error that users are meant to read."""

from collections.abc import Iterable


class ToxkgError(Exception):
    """Something the user can put right. The message says what, where and how."""


class NotFoundError(ToxkgError):
    """The graph has no such post, or toxkg no such query."""


class StoreError(ToxkgError):
    """An external store could not be reached, refused a request, or sent only part of a reply."""


def listing(names: Iterable[object], *, most: int = 12, width: int = 60) -> str:
    """Join names for a message, saying how many were left out.

    >>> listing("abcd", most=2)
    'a, b and 2 more'
    """
    names = list(names)
    shown = ", ".join(str(name)[:width] for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most} more"


def counted(number: int, noun: str) -> str:
    """A number with its noun, for a message.

    >>> counted(1, "post"), counted(2000, "post")
    ('1 post', '2,000 posts')
    """
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
