"""Lists, a page at a time."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import quote, urlencode

from flask import abort, request

DEFAULT_LIMIT = 50
MAX_LIMIT = 1_000
MAX_OFFSET = 1_000_000_000


def requested_page(default_limit: int = DEFAULT_LIMIT) -> slice:
    """The rows that `offset` and `limit` ask for."""
    offset = _whole_number("offset", 0, range(MAX_OFFSET + 1))
    return slice(offset, offset + _whole_number("limit", default_limit, range(1, MAX_LIMIT + 1)))


def paged(page: slice, items: Sequence[Any]) -> dict[str, Any]:
    """One page, from its items and at least one more if there is one."""
    limit = page.stop - page.start
    return {
        "items": items[:limit],
        "offset": page.start,
        "limit": limit,
        "next": at_offset(page.stop) if len(items) > limit else None,
    }


def at_offset(offset: int) -> str:
    """This request's address, at another offset."""
    arguments = request.args.to_dict(flat=False) | {"offset": [str(offset)]}
    return f"{quote(request.script_root + request.path)}?{urlencode(arguments, doseq=True)}"


def _whole_number(name: str, default: int, allowed: range) -> int:
    number = request.args.get(name, type=int) if name in request.args else default
    if number is None or number not in allowed:
        abort(400, f"Give {name} as a whole number from {allowed[0]} to {allowed[-1]:,}.")
    return number
