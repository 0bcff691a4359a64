"""`/api`: lookups as JSON."""

from typing import Any

from flask import Blueprint, request

from kg.server.service import service

blueprint = Blueprint("api", __name__, url_prefix="/api")


@blueprint.get("/posts/<anything:post_id>")
def post(post_id: str) -> dict[str, Any]:
    """One post. `?corpus=` chooses between corpora that share its id."""
    return service().graph().post(post_id, corpus=request.args.get("corpus"))
