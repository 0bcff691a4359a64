"""The published corpora, each known by its columns, and what their columns mean."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from kg.corpus.options import LabelMeaning
from kg.corpus.sheet import Sheet


@dataclass(frozen=True)
class Layout:
    """A file has the layout if it has every column of any one of the `marks`."""

    name: str
    marks: tuple[str, ...] = ()
    roles: Mapping[str, str] = field(default_factory=dict)  # In place of the usual names.
    labels: Mapping[str, float] = field(default_factory=dict)
    labels_mean: LabelMeaning | None = None
    unread: str = ""  # Columns that could pass for something else.


PLAIN = Layout("plain")
HATEXPLAIN = Layout("HateXplain", ("post_tokens",), {"toxicity": "label"}, labels_mean="attacks")
SBIC = Layout(
    "SBIC",
    ("offensiveyn workerid",),
    {"targets": "targetminority targetcategory", "toxicity": "offensiveyn"},
    labels_mean="attacks",
)
JIGSAW_IDENTITIES = Layout(
    "Jigsaw's identity annotations",
    ("id worker gender sexual_orientation religion race_or_ethnicity disability",),
    {"targets": "gender sexual_orientation religion race_or_ethnicity disability"},
)
JIGSAW_TOXICITY = Layout("Jigsaw's toxicity annotations", ("id worker toxic identity_attack",))
LAYOUTS = (
    HATEXPLAIN,
    Layout(
        "HateXplain, pooled",
        ("target_groups label_1 label_2 label_3",),
        {"toxicity": "label_1 label_2 label_3"},
        labels_mean="attacks",
    ),
    SBIC,
    Layout(
        "Measuring Hate Speech",
        (
            "hatespeech annotator_id hate_speech_score",
            "hatespeech annotator_id target_gender_women",
        ),
        {"toxicity": "hatespeech"},
        labels={"1": 0.5, "2": 1},
        unread="insult",  # On a scale of 0 to 4.
    ),
    Layout("ToxicBias", ("bias target category",), {"targets": "category"}, labels_mean="attacks"),
    Layout("Wikipedia in context", ("parent label api",), {"context_toxicity": "label"}),
    Layout("CCC", ("tox_codes_oc", "tox_codes_ic")),
    JIGSAW_IDENTITIES,
    JIGSAW_TOXICITY,
    Layout(
        "Jigsaw",
        (
            "comment_text target",
            "comment_text toxicity",
            "target male female",
            "identity_annotator_count",
            "toxicity_annotator_count",
        ),
        unread="funny wow sad likes disagree publication_id article_id",
    ),
)


def layout_of(sheet: Sheet) -> Layout:
    """The first layout that fits."""
    for layout in LAYOUTS:
        if any(all(sheet.find(None, [name]) for name in mark.split()) for mark in layout.marks):
            return layout
    return PLAIN
