import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kg.linking.lexicon import every_name, unambiguous_names
from kg.linking.matcher import Matcher

CORE, OTHER, MINE = "https://w3id.org/toxkg/term/", "urn:other:", "urn:mine:"
SLURS = [
    "faggot",
    "fag",
    "nigger",
    "bitch",
    "spic",
    "gook",
    "wop",
    "whitey",
    "sand nigger",
    "nutter",
]
THEIRS = [
    *["trans woman", "Lesbians", "person of color", "fiancée", "transgender", "non-binary"],
    *["glass", "glasses", "Johns", "outs", "white house", "PTSD", "MSM", "AIDS", "ladyboy"],
]
ROWS = [
    *((CORE + slur, slur, "hidden label") for slur in SLURS),
    *((CORE + name, name, "label") for name in ["white", "trans", "lesbian", "illegals"]),
    *((OTHER + name, name, "label") for name in THEIRS),
    (OTHER + "slur", "faggot", "label"),
    (OTHER + "kinds", "wide name", "broad synonym"),
    (OTHER + "kinds", "tight name", "narrow synonym"),
    (MINE + "ace", "ace", "label"),
]
NAMES = pl.DataFrame(ROWS, ["concept", "name", "kind"], orient="row")


def matcher(**options):
    return Matcher(unambiguous_names(NAMES, **options), overlapping=False)


DEFAULT = matcher()


def found(text, subject=DEFAULT):
    return sorted({(m.start, m.end, m.name) for m in subject.mentions(text)})


@pytest.mark.parametrize(
    ("text", "start", "end", "name"),
    [
        ("two trans women", 4, 15, "trans woman"),
        ("#TransWomen", 1, 11, "trans woman"),
        ("person of colour", 0, 16, "person of color"),
        ("my fiancees", 3, 11, "fiancée"),
        ("trans-gender", 0, 12, "transgender"),
        ("nonbinary", 0, 9, "non-binary"),
        ("ladyboys", 0, 8, "ladyboy"),
        ("has ptsd", 4, 8, "PTSD"),
        ("a f*ggot.", 2, 8, "faggot"),
        ("🙂 N1GG3RS", 2, 9, "nigger"),
        ("faaaag", 0, 6, "fag"),
        ("faggott", 0, 7, "faggot"),
        ("you b!tch!!", 4, 9, "bitch"),
        ("b!tch’s", 0, 5, "bitch"),
        ("n****r", 0, 6, "nigger"),
        ("n*tter", 0, 6, "nutter"),
        ("a b****", 2, 7, "bitch"),
        ("**f@g**", 2, 5, "fag"),
        ("#$pic", 1, 5, "spic"),
        ("x_g00k_x", 2, 6, "gook"),
        ("ni\u0308gger", 0, 7, "nigger"),
        ("sand n*gger", 0, 11, "sand nigger"),
        ("**so white** white*", 5, 10, "white"),
    ],
)
def test_forms_and_disguises(text, start, end, name):
    assert found(text)[0] == (start, end, name)
    assert {each[2] for each in found(text)} == {name}


@pytest.mark.parametrize(
    "text",
    [
        *["Niger", "Niiiger", "snigggger", "goood", "woop", "wooops", "1488", "2x", "900k"],
        *["s***", "f**", "f***", "*****", "spice", "5*3", "illegal", "John", "out", "aid"],
        *["MSM", "trans fat", "ace"],
    ],
)
def test_ordinary_text_names_nothing(text):
    assert found(text) == []


def test_a_form_never_takes_another_concepts_name_except_across_vocabularies():
    assert found("glasses glass") == [(0, 7, "glasses"), (8, 13, "glass")]
    assert found("lesbian") == [(0, 7, "Lesbians"), (0, 7, "lesbian")]


def test_a_disguise_reaches_every_concept_of_that_name():
    assert {m.concept for m in DEFAULT.mentions("f4ggot")} == {CORE + "faggot", OTHER + "slur"}


def test_a_link_has_the_best_weight_of_its_names():
    texts = ["wide name", "wide name, tight name", "wide names", "f*g", "f*gs", "f*g fag"]
    assert DEFAULT.link(pl.Series(texts))["weight"].to_list() == [0.6, 0.8, 0.54, 0.9, 0.81, 1]


def test_the_paper_has_no_forms_disguises_or_weights():
    paper = Matcher(every_name(NAMES), overlapping=True)
    links = paper.link(pl.Series(["f*g faaag ladyboys", "wide name"]))
    assert links.rows() == [(1, OTHER + "kinds", 1, "wide name")]


def test_exclusions_and_trust():
    excluded = ["Fag", "ladyboys", "white castle", "b!tch", "trans woman"]
    subject = matcher(excluded=excluded, trusted=(MINE,))
    assert found("fag fags f*g ladyboys White Castle b!tch transwomen", subject) == []
    assert found("ace ladyboy trans women", subject) == [
        (0, 3, "ace"),
        (4, 11, "ladyboy"),
        (12, 17, "trans"),
    ]


def test_no_names_and_no_texts():
    empty = Matcher(unambiguous_names(NAMES.clear()), overlapping=False)
    assert empty.link(pl.Series(["f*g"])).is_empty()
    assert DEFAULT.mentions_in(pl.Series([], dtype=pl.String)) == []


def test_one_file_holds_the_whole_matcher(tmp_path):
    DEFAULT.save(tmp_path / "lexicon")
    text = "s*** f*ggots #transwomen trans fat"
    assert Matcher.load(tmp_path / "lexicon").mentions(text) == DEFAULT.mentions(text) != []


PIECES = ["f*g", "b!tch", "n1gger", "faaag", "sand", "trans", "women", "fag", *"  *!@$1_-'ʼ#\nİ🙂s"]
TEXTS = st.lists(st.sampled_from(PIECES)).map("".join)


@given(st.lists(TEXTS, min_size=1))
def test_single_and_bulk_matching_agree(texts):
    best = {}
    for row, text in enumerate(texts):
        for each in DEFAULT.mentions(text):
            best[row, each.concept] = max(each.weight, best.get((row, each.concept), 0))
    assert {(row, c): w for row, c, w, _ in DEFAULT.link(pl.Series(texts)).rows()} == best


@given(TEXTS, st.sampled_from(["faggot", "nigger", "bitch"]), st.integers(1, 3), st.booleans())
def test_offsets_cover_the_disguised_word(before, slur, at, starred):
    word = slur[:at] + ("*" if starred else slur[at] * 4) + slur[at + 1 :]
    start = len(before) + 2
    assert (start, start + len(word), slur) in found(f"{before}. {word}, {before}")
