"""Checks on SPARQL that a user wrote, before it reaches a store."""

import re

from pyoxigraph import Store

from kg.errors import ToxkgError
from kg.graph.vocabulary import PREFIXES

MAX_QUERY_CHARACTERS = 1_000_000
MAX_NESTING = 100
NOT_SYNTAX = re.compile(
    r'''"""(?:[^"\\]|\\.|"(?!""))*+"""|"(?:[^"\\\n]|\\.)*+"|<[^<>"{}|^`\s]*+>|#[^\n]*|\\.|'''
    r"""'''(?:[^'\\]|\\.|'(?!''))*+'''|'(?:[^'\\\n]|\\.)*+'""",
    re.DOTALL,
)
UPDATE = re.compile(r"(?<![\w?$:-])(INSERT|DELETE|LOAD|CLEAR|DROP|CREATE|COPY|MOVE|ADD)\b", re.I)


class QueryError(ToxkgError):
    """A query that does not parse, or that toxkg will not run."""


def check(sparql: str, base: str) -> None:
    """Refuse a query that is too large, is not a query, or would call another server."""
    if len(sparql) > MAX_QUERY_CHARACTERS:
        raise QueryError(
            f"The query is over the limit of {MAX_QUERY_CHARACTERS:,} characters. Split it up."
        )
    syntax = NOT_SYNTAX.sub(" ", sparql)
    depth = 0
    for bracket in re.findall(r"[][(){}]", syntax):
        depth += 1 if bracket in "[({" else -1
        if depth > MAX_NESTING:  # Far deeper, and the parser overflows its stack.
            raise QueryError(f"The query nests brackets over {MAX_NESTING} deep. Flatten it.")

    # The engine's own parser decides what is a keyword: with every "service" respelled, only a
    # query that used the keyword stops parsing. The query as written is never tried, because
    # Oxigraph may call the other server as soon as it has parsed it.
    prefixes = {_respelled(prefix): iri for prefix, iri in PREFIXES.items()}
    try:
        Store().query(_respelled(sparql), base_iri=base, prefixes=prefixes)
    except SyntaxError as error:
        raise QueryError(_explain(error, syntax)) from error
    except RuntimeError as error:
        raise QueryError(f"The query cannot run: {error}.") from error


def _respelled(text: str) -> str:
    return re.sub("(?i)(?<=se)r(?=vice)", lambda r: "q" if r[0] == "r" else "Q", text)


def _explain(error: SyntaxError, syntax: str) -> str:
    if re.search(r"(?<![\w?$:])SERVICE(?![\w-]*:)", syntax, re.I):
        return "SERVICE is refused: toxkg makes no requests to other servers. Remove it."
    if UPDATE.search(syntax):
        return "The graph is read-only. Use SELECT, ASK, CONSTRUCT or DESCRIBE."
    place = re.match(r"error at (\d+):(\d+): (.*)", error.msg, re.DOTALL)
    if place is None:
        return f"The query is not valid SPARQL: {error.msg}"
    line, column, detail = place.groups()
    hint = " ".join(detail.split())
    hint = hint if len(hint) < 200 else "check the brackets, dots and prefixes before there"
    return f"The query is not valid SPARQL at line {line}, column {column}: {hint}."
