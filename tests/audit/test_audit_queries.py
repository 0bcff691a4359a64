"""The audit of annotators and of context, against plain arithmetic."""

import json
import math
import random
from collections import defaultdict
from itertools import permutations
from statistics import mean, pvariance

import pytest

import kg
from kg.server import create_app
from support import reference, samples


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    path = samples.hatexplain(tmp_path_factory.mktemp("judged") / "posts.json", 150)
    return kg.build_graph(path, path.with_name("graph")), path


def test_annotators_misses(judged):
    graph, path = judged
    groups, tally = reference.read_posts(path), defaultdict(list)
    for key, post in json.loads(path.read_text()).items():
        for each in post["annotators"]:
            for group in groups[key][1] - {"none"}:
                missed = reference.HATEXPLAIN[group].isdisjoint(each["target"])
                tally[str(each["annotator_id"]), group].append(missed)
    rows = graph.query("annotator-misses")["annotator", "group", "posts", "missed"].rows()
    assert {row[:2]: row[2:] for row in rows} == {k: (len(v), sum(v)) for k, v in tally.items()}


def test_annotators_agreement(judged):
    graph, path = judged
    votes, targets = defaultdict(list), defaultdict(list)
    for post in json.loads(path.read_text()).values():
        for one, other in permutations(post["annotators"], 2):
            who = str(one["annotator_id"])
            votes[who].append((one["label"] == "normal") == (other["label"] == "normal"))
            targets[who].append(set(one["target"]) == set(other["target"]))
    rows = graph.query("annotator-agreement")
    for column, pairs in (("toxicity_agreement", votes), ("target_agreement", targets)):
        expected = {who: mean(same) for who, same in pairs.items()}
        assert dict(rows["annotator", column].rows()) == pytest.approx(expected)


def test_sensitivity_by_group_and_concept(build):
    """Posts about Muslims calm down in context. Those about lesbians are only more toxic."""
    rng, posts = random.Random(0), []
    for number in range(900):
        word = ["Muslims", "lesbians", "weather"][number % 3]
        raters = rng.choice([4, 10])
        toxic = rng.randint(0, raters) if word == "lesbians" else rng.randint(0, raters // 2)
        chance = toxic / raters * (0.2 if word == "Muslims" else 0.6)
        posts.append((word, toxic, raters, sum(rng.random() < chance for _ in range(5))))

    def ballots(toxic, votes):
        return " ".join("1" * toxic + "0" * (votes - toxic))

    lines = [f"{word},{ballots(a, n)},{ballots(b, 5)}\n" for word, a, n, b in posts]
    graph = build("text,tox_codes_oc,tox_codes_ic\n" + "".join(lines))

    strata = defaultdict(list)
    for _, a, n, b in posts:
        strata[10 * a // n, n].append(a / n - b / 5)
    rows = {row["group"]: row for row in graph.query("sensitivity-by-group").to_dicts()}
    for word, group in (("Muslims", "religion"), ("lesbians", "sexual_orientation")):
        own = [(a / n - b / 5, strata[10 * a // n, n]) for w, a, n, b in posts if w == word]
        excess = [delta - mean(like) for delta, like in own]
        variance = max(pvariance(excess), mean(pvariance(like) for _, like in own))
        half = 1.96 * math.sqrt(variance / (len(own) - 1))
        found = [rows[group][name] for name in ("posts", "mean_delta", "low", "high")]
        assert found == pytest.approx(
            [300, mean(delta for delta, _ in own), mean(excess) - half, mean(excess) + half]
        )
    assert rows["religion"]["basis"] == "predicted"
    assert rows["religion"]["low"] > 0 > rows["sexual_orientation"]["low"]
    concept = graph.query("sensitivity-by-concept").filter(label="Muslim").row(0, named=True)
    assert concept["excess"] == pytest.approx(rows["religion"]["excess"])


def test_an_annotator_is_judged_only_on_what_they_were_asked(write, tmp_path):
    """Ann and Bo gave targets and a vote, Cy only a vote, and Di only targets: none."""
    files = [
        write("id,comment_text\n1,The women won.\n", "train.csv"),
        write(
            "id,worker,disability,gender,race_or_ethnicity,religion,sexual_orientation\n"
            "1,ann,,female,,,\n1,bo,,female,,,\n1,di,none,none,none,none,none\n",
            "identities.csv",
        ),
        write("id,worker,toxic\n1,ann,1\n1,bo,0\n1,cy,1\n", "toxicity.csv"),
    ]
    graph = kg.build_graph(files, tmp_path / "graph")
    rows = graph.query("annotator-agreement")
    assert rows["annotator", "pairs", "toxicity_agreement", "target_agreement"].rows() == [
        ("bo", 3, 0, 0.5),
        ("ann", 3, 0.5, 0.5),
        ("cy", 2, 0.5, None),
        ("di", 2, None, 0),
    ]
    misses = graph.query("annotator-misses")["annotator", "missed"].rows()
    assert misses == [("di", 1), ("ann", 0), ("bo", 0)]
    judgements = graph.post(1)["annotations"]["judgements"]
    assert [(each["annotator"], each["vote"], each["targets"]) for each in judgements] == [
        ("ann", 1, ["female"]),
        ("bo", 0, ["female"]),
        ("cy", 1, []),
        ("di", None, ["none"]),
    ]
    page = (
        create_app(graph.path).test_client().get("/post/train/1", headers={"Accept": "text/html"})
    )
    assert "no vote: none" in page.text
