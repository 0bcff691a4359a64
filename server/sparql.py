"""`/sparql`: the query half of the SPARQL 1.1 protocol."""

from flask import Blueprint, Response, abort, request
from werkzeug.wsgi import wrap_file

from kg.server.service import service
from kg.server.worker import Job

blueprint = Blueprint("sparql", __name__)

# In order of preference.
MEDIA_TYPES = {
    "table": [
        "application/sparql-results+json",
        "application/sparql-results+xml",
        "text/csv",
        "text/tab-separated-values",
        "application/json",
        "application/xml",
    ],
    "graph": ["text/turtle", "application/n-triples", "application/rdf+xml", "application/ld+json"],
}


@blueprint.route("/sparql", methods=["GET", "POST"])
def query() -> Response:
    """Run one query in a worker."""
    job = Job(_query_text(), _accepted("table"), _accepted("graph"))
    outcome, result = service().pool.run(job)
    if outcome.status != 200:
        result.close()
        if outcome.status == 406:
            abort(406, f"Accept one of: {', '.join(MEDIA_TYPES[outcome.detail])}.")
        abort(outcome.status, outcome.detail)
    size = result.tell()
    result.seek(0)
    response = Response(
        wrap_file(request.environ, result), mimetype=outcome.detail, direct_passthrough=True
    )
    response.content_length = size
    response.vary.add("Accept")
    return response


def _query_text() -> str:
    if "update" in request.values or request.mimetype == "application/sparql-update":
        abort(403, "The graph is read-only. Use SELECT, ASK, CONSTRUCT or DESCRIBE.")
    given = request.values.getlist("query")
    if request.method == "POST" and request.mimetype == "application/sparql-query":
        try:
            given.append(request.get_data().decode("utf-8-sig"))
        except UnicodeDecodeError:
            abort(400, "The query is not UTF-8. Send it as UTF-8.")
    if len(given) != 1:
        abort(400, "Send one query: as the parameter 'query', or as application/sparql-query.")
    return given[0]


def _accepted(shape: str) -> str | None:
    offered = MEDIA_TYPES[shape]
    return request.accept_mimetypes.best_match(offered) if request.accept_mimetypes else offered[0]
