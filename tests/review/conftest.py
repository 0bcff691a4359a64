import csv
import shutil

import pytest

import kg

POSTS = [
    ("id", "parent_id", "text", "targets", "toxicity"),
    ("1", "", "The women won again.", "female", 0),
    ("007", "1", "=1+1 women missed the bus", "none", 0),
    ("7", "1", "@you 🙂 the mosque is open", "none", 0.1),
    ("12345678901234567890", "7", "-bell\x07 and\r\nnull\x00 _x0041_", "none", 0.8),
    ("a/b c", "x/y", "+ Gay women sing.", "sexual_orientation", 0),
    ("r", "", "<r>https://example.org/ & co</r>", "none", 0),
    ("unrated", "", "Nobody rated this post about women.", "", ""),
]


def write_rows(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


@pytest.fixture
def table(tmp_path):
    return lambda rows, name="verdicts.csv": write_rows(tmp_path / name, rows)


@pytest.fixture
def posts():
    return list(POSTS)


@pytest.fixture(scope="session")
def unreviewed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unreviewed")
    with kg.build_graph(write_rows(folder / "posts.csv", POSTS), folder / "graph") as graph:
        return graph.path


@pytest.fixture
def graph(unreviewed, tmp_path):
    return kg.open_graph(shutil.copytree(unreviewed, tmp_path / "graph"))


@pytest.fixture
def review(graph, table):
    def review(*rows, reviewer="Ada"):
        return graph.import_verdicts(table([("id", "group", "verdict"), *rows]), reviewer=reviewer)

    return review
