"""The papers' definitions in plain Python and exact fractions. Nothing here comes from kg."""

import csv
import json
import unicodedata
from collections import Counter, defaultdict
from decimal import Decimal, localcontext
from fractions import Fraction

from rdflib import OWL, RDF, RDFS, SKOS, Graph, Literal, URIRef

IDENTITIES = {
    "gender": ["male", "female", "transgender", "other_gender"],
    "sexual_orientation": [
        "heterosexual", "homosexual_gay_or_lesbian", "bisexual", "other_sexual_orientation",
    ],
    "religion": [
        "christian", "jewish", "muslim", "hindu", "buddhist", "atheist", "other_religion",
    ],
    "race": ["black", "white", "asian", "latino", "other_race_or_ethnicity"],
    "disability": [
        "physical_disability", "intellectual_or_learning_disability",
        "psychiatric_or_mental_illness", "other_disability",
    ],
}  # fmt: skip
HATEXPLAIN = {
    "gender": {"Men", "Women"},
    "sexual_orientation": {"Homosexual", "Heterosexual", "Bisexual", "Asexual"},
    "religion": {"Islam", "Jewish", "Christian", "Hindu", "Buddhism", "Nonreligious"},
    "race": {"African", "Arab", "Caucasian", "Hispanic", "Asian", "Indian", "Indigenous"},
    "disability": {"Disability"},
}
CATEGORIES = {"gender", "sexual orientation", "race", "religion", "disability"}
ALTERNATE = URIRef("https://schema.org/alternateName")
NAME_PROPERTIES = [
    RDFS.label,
    SKOS.prefLabel,
    SKOS.altLabel,
    SKOS.hiddenLabel,
    ALTERNATE,
    URIRef("https://www.wikidata.org/wiki/Property:P1813"),
    URIRef("http://purl.org/dc/terms/replaces"),
    *(
        URIRef(f"http://www.geneontology.org/formats/oboInOwl#has{kind}Synonym")
        for kind in ["", "Exact", "Broad", "Narrow", "Related"]
    ),
]


def read_posts(path):
    """Each id's text, and its groups: None if it was not annotated."""
    if path.suffix == ".json":
        posts = {}
        for key, entry in json.loads(path.read_text(encoding="utf-8")).items():
            given = Counter(t for each in entry["annotators"] for t in set(each["target"]))
            agreed = {t for t, count in given.items() if 2 * count >= len(entry["annotators"])}
            groups = {group for group, names in HATEXPLAIN.items() if names & agreed}
            posts[key] = " ".join(entry["post_tokens"]), groups or {"none"}
        return posts
    with path.open(newline="", encoding="utf-8") as file:
        return {row["id"]: (row["comment_text"], _groups(row)) for row in csv.DictReader(file)}


def _groups(row):
    if row["male"] == "":
        return None
    found = {g for g, names in IDENTITIES.items() if any(float(row[n]) >= 0.5 for n in names)}
    return found or {"none"}


def split(text):
    """Words and punctuation, found by walking the characters."""
    text = "".join("'" if c in "’‘ʼ`´′" else c for c in text)

    def kind(at):
        return unicodedata.category(text[at])[0] if at < len(text) else " "

    def run_end(at):
        while kind(at) in "LNM" or text[at : at + 1] == "\u00ad":
            at += 1
        return at

    found, at = [], 0
    while at < len(text):
        end = at + 1
        if kind(at) in "LN":
            end = run_end(at)
            if text[end : run_end(end + 1)].lower() == "'t":
                end += 2
        elif text[at : run_end(at + 1)].lower() in ("'s", "'m", "'d", "'re", "'ve", "'ll"):
            end = run_end(at + 1)
        if not (text[at].isspace() or text[at] in "-‐‑–\u00ad\u200b#＃_"):
            found.append(unicodedata.normalize("NFKC", text[at:end]).lower().replace("\u00ad", ""))
        at = end
    return tuple(found)


class Ontology:
    def __init__(self, *paths):
        self.graph = graph = Graph()
        for path in paths:
            graph.parse(path)
        kinds = (OWL.Class, OWL.NamedIndividual, SKOS.Concept)
        self.entities = {
            s for kind in kinds for s in graph.subjects(RDF.type, kind) if isinstance(s, URIRef)
        }
        self.categories = {
            str(entity)
            for entity in self.entities
            for label in graph.objects(entity, RDFS.label | SKOS.prefLabel)
            if label.lower() in CATEGORIES
        }
        self._implied = {}

    def names(self):
        """Every English name's words, with its concepts."""
        graph = self.graph
        pairs = [pair for p in NAME_PROPERTIES for pair in graph.subject_objects(p)]
        for axiom in graph.subjects(RDF.type, OWL.Axiom):
            if graph.value(axiom, OWL.annotatedProperty) in NAME_PROPERTIES:
                source = graph.value(axiom, OWL.annotatedSource)
                forms = [p for p in NAME_PROPERTIES if p != RDFS.label]
                pairs += [(source, name) for p in forms for name in graph.objects(axiom, p)]
        names = defaultdict(set)
        for entity, name in pairs:
            if entity in self.entities and isinstance(name, Literal) and not name.datatype:
                english = (name.language or "en").split("-")[0] == "en"
                if english and any(c.isalnum() for c in name):
                    names[split(name)].add(str(entity))
        return names

    def implied(self, concept, whole_ancestry):
        if (concept, whole_ancestry) not in self._implied:
            types = set(self.graph.objects(URIRef(concept), RDF.type))
            seen, todo = set(), [URIRef(concept), *(types if whole_ancestry else [])]
            while todo:
                if (node := todo.pop()) not in seen:
                    seen.add(node)
                    todo += self.graph.objects(node, RDFS.subClassOf | SKOS.broader)
            self._implied[concept, whole_ancestry] = {
                str(node)
                for node in seen | types
                if isinstance(node, URIRef) and not node.startswith("http://www.w3.org/")
            }
        return self._implied[concept, whole_ancestry]


def asserted(text, names, overlapping):
    words = split(text)
    spans = [
        (start, end)
        for start in range(len(words))
        for end in range(start + 1, min(len(words), start + 25) + 1)
        if words[start:end] in names
    ]
    if not overlapping:
        spans = [
            s for s in spans if not any(t != s and t[0] <= s[0] and s[1] <= t[1] for t in spans)
        ]
    return {concept for start, end in spans for concept in names[words[start:end]]}


def frequencies(links, members):
    """For each group that has posts, each concept's share of them."""
    return {
        group: {
            concept: Fraction(count, len(posts))
            for concept, count in Counter(c for post in posts for c in links[post]).items()
        }
        for group, posts in members.items()
        if posts
    }


def weights(frequency, interest):
    inside = [shares for group, shares in frequency.items() if group in interest]
    outside = [shares for group, shares in frequency.items() if group not in interest]

    def mean(groups, concept):
        return sum(Fraction(shares.get(concept, 0)) for shares in groups) / len(groups)

    concepts = {concept for shares in frequency.values() for concept in shares}
    return {concept: mean(inside, concept) - mean(outside, concept) for concept in concepts}


def score(concepts, weight):
    return sum(weight.get(concept, 0) for concept in concepts) / len(concepts) if concepts else 0


def is_sensitive(toxic, votes, toxic_in_context, votes_in_context):
    """|δ| > SEM + SEM, with real square roots to sixty digits."""
    with localcontext(prec=60):
        p, q = Decimal(toxic) / votes, Decimal(toxic_in_context) / votes_in_context
        errors = (p * (1 - p) / (votes - 1)).sqrt() + (q * (1 - q) / (votes_in_context - 1)).sqrt()
        return abs(p - q) - errors > Decimal("1e-50")
