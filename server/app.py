"""Putting the application together."""

from pathlib import Path

from flask import Flask, Response, jsonify
from werkzeug.exceptions import BadRequest, Conflict, HTTPException, NotFound
from werkzeug.routing import BaseConverter

from kg.errors import NotFoundError, ToxkgError
from kg.lookups import AmbiguousIdError
from kg.server import lookups, sparql
from kg.server.service import Service
from kg.server.settings import Settings

MAX_REQUEST_BYTES = 4 << 20
LOOPBACK_HOSTS = ["localhost", "127.0.0.1", "[::1]"]


class _Anything(BaseConverter):
    """The rest of the path. An id may hold slashes, even as its first character."""

    regex = r"[\s\S]+"
    part_isolating = False


def assemble(graph: Path, settings: Settings) -> Flask:
    """The application, with its routes, guards and error format."""
    app = Flask(__name__, static_folder=None)
    app.config.update(
        MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES,
        MAX_FORM_MEMORY_SIZE=MAX_REQUEST_BYTES,
        # Otherwise a web page could point its own name at this address and read the data.
        TRUSTED_HOSTS=LOOPBACK_HOSTS,
    )
    app.json.sort_keys = False  # type: ignore[attr-defined]
    app.url_map.merge_slashes = False
    app.url_map.converters["anything"] = _Anything
    app.extensions["toxkg"] = Service(graph, settings)
    app.register_blueprint(sparql.blueprint)
    app.register_blueprint(lookups.blueprint)
    app.add_url_rule("/", "index", lambda: {"sparql": "/sparql", "post": "/api/posts/ID"})
    app.register_error_handler(HTTPException, _as_json)
    app.register_error_handler(ToxkgError, _explain)
    app.after_request(_forbid_sniffing)
    return app


def _explain(error: ToxkgError) -> Response:
    kinds = {NotFoundError: NotFound, AmbiguousIdError: Conflict}
    return _as_json(kinds.get(type(error), BadRequest)(str(error)))


def _as_json(error: HTTPException) -> Response:
    response = jsonify(error={"status": error.code, "message": error.description})
    response.status_code = error.code or 500
    response.headers.extend(pair for pair in error.get_headers() if pair[0] != "Content-Type")
    return response


def _forbid_sniffing(response: Response) -> Response:
    response.headers["X-Content-Type-Options"] = "nosniff"
    return response
