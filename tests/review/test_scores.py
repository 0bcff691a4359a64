import random

import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import kg


def test_the_metrics_match_scikit_learn(table, tmp_path):
    chance = random.Random(0)
    posts = pl.DataFrame(
        {
            "id": str(n),
            "text": (text := chance.choice(["women", "mosque", "clouds"])),
            "targets": "gender" if text == "women" and n % 4 else "none",
            "toxicity": (toxicity := chance.choice([0.0, 0.4, 0.5, 1.0])),
            "score": round(0.3 * toxicity + 0.4 * chance.random() + 0.2 * (text == "women"), 1),
        }
        for n in range(200)
    )
    corpus = table([posts.columns, *posts.rows(), ("x", "women", "", 0, 1)], "posts.csv")
    graph = kg.build_graph(corpus, tmp_path / "graph")
    graph.import_scores(table([("id", "score"), ("1", 1), ("gone", 0)], "old.csv"), name="mine")
    assert graph.import_scores(corpus, name="mine").added == 201
    assert graph.import_scores(corpus, name="mine").added == 0
    missed = posts.filter(text="women", targets="none")["id"]
    graph.import_verdicts(table([("id", "group", "verdict"), *((n, "gender", 1) for n in missed)]))

    def auc(chosen):
        rows = posts.filter(chosen)
        return pytest.approx(roc_auc_score(rows["toxicity"] >= 0.5, rows["score"]))

    toxic = pl.col("toxicity") >= 0.5
    subgroups = {"annotated": pl.col("targets") == "gender", "corrected": pl.col("text") == "women"}
    harmless = posts.filter(~toxic)["text", "score"]
    harmless = harmless.vstack(pl.DataFrame({"text": "women", "score": 1.0}))
    wrong = harmless.filter(text="women")["score"] >= 0.5
    for each in (graph, kg.build_graph(corpus, graph.path)):
        bias = each.query("classifier-bias")
        assert bias.filter(group="gender").rows() == [
            ("mine", "gender", name, len(posts.filter(s)), auc(s), auc(s != toxic), auc(s == toxic))
            for name, s in subgroups.items()
        ]
        assert bias.filter(group="race")["posts", "bpsn_auc"].rows() == [(0, None)] * 2
        first = each.query("classifier-false-positives").row(0, named=True)
        assert first["label"] == "woman"
        assert (first["false_positives"], first["non_toxic"]) == (wrong.sum(), len(wrong))
        assert first["overall_rate"] == pytest.approx((harmless["score"] >= 0.5).mean())


def test_classifiers_stay_apart_and_say_what_was_left_out(graph, table):
    path = table([("Post ID", "logit"), ("007", "-1,5"), ("gone", 2), ("7", "")], "a.csv")
    outcome = graph.import_scores(path, score_column="logit", threshold=-2)
    assert outcome.added == 1
    assert ["gone" in outcome.notes[0], "without a score" in outcome.notes[1]] == [True, True]
    graph.import_scores(table([("id", "prediction"), ("1", 0.9), ("007", 0.1)], "b.csv"))
    assert graph.query("classifier-false-positives")["classifier", "rate"].rows() == [
        ("a", 1),
        ("b", 0.5),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,score\n1,high\n", "line 2, column score: 'high' is not a number"),
        ("id,score\n1,inf\n", "line 2, column score: 'inf' is not a finite"),
        ("id,score\n1,0.1\n1,0.2\n", "line 3, column id: '1' has another score"),
        ("id,score\n99,0.1\n", "scores no post"),
        ("id,score\n1,\n", "the column score is empty"),
        ("id,p\n1,0.1\n", "--score-column"),
    ],
)
def test_bad_scores_are_refused(graph, write, content, message):
    with pytest.raises(kg.ToxkgError, match=message):
        graph.import_scores(write(content, "scores.csv"))


def test_an_id_in_two_corpora_needs_its_corpus(table, posts, tmp_path):
    graph = kg.build_graph([table(posts, "a.csv"), table(posts, "b.csv")], tmp_path / "graph")
    scores = table([("id", "score"), ("1", 0.9)], "model.csv")
    with pytest.raises(kg.ToxkgError, match=r"several corpora.* a, b"):
        graph.import_scores(scores)
    assert graph.import_scores(scores, corpus="b").added == 1
