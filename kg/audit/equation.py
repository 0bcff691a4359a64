"""Running Equation 1 for however many groups there are."""

from collections.abc import Iterator, Mapping, Sequence

from pyoxigraph import NamedNode

from kg.graph.queries import Term

COLUMNS = 5  # As in queries/build/scores.rq.


def passes(
    groups: Sequence[Mapping[str, str]], stored_as: str = "score"
) -> Iterator[dict[str, list[Term]]]:
    """The values for each run of the scoring query, from the rows of `scored-groups`."""
    for start in range(0, len(groups), COLUMNS):
        values: dict[str, list[Term]] = {}
        for column in range(COLUMNS):
            group = groups[min(start + column, len(groups) - 1)]  # A spare column repeats the last.
            values[f"weight{column + 1}"] = [NamedNode(group["weight"])]
            values[f"score{column + 1}"] = [NamedNode(group[stored_as])]
        yield values
