"""The review loop: queues and samples go out, and verdicts and classifiers' scores come back."""

from pathlib import Path
from typing import TYPE_CHECKING

from kg.graph import folder

if TYPE_CHECKING:
    from kg.graph.writer import Writer

QUEUES = ("missed-targets", "needs-context")
QUEUE_ROWS = 500
SAMPLE_SIZE = 500
THRESHOLD = 0.5
# The errors in the stored query detector-error, as a legend names them.
READINGS = {"mae_alone": "post alone", "mae_with_parent": "with parent"}


def replay(writer: "Writer", graph_folder: Path, base: str) -> list[str]:
    """Bring a store that has its posts, links and groups up to date with the folder's journals.

    Running it again changes nothing. Returns a sentence for each journal that names absent posts.
    """
    if not any((graph_folder / name).exists() for name in folder.REVIEWS):
        return []
    from kg.audit.review.rdf import Replay

    return Replay(writer, graph_folder, base).run()
