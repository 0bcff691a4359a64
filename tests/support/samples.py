"""Small model-written inputs."""

import csv
import json
import random

from support.reference import IDENTITIES

EX = "http://example.org/"

ONTOLOGY = """
@prefix : <http://example.org/> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix oio: <http://www.geneontology.org/formats/oboInOwl#> .

<http://example.org/tiny> a owl:Ontology ; owl:versionInfo "1.2" .
:thing a owl:Class ; rdfs:label "entity"@en .
:gender a owl:Class ; rdfs:label "gender"@en ; rdfs:subClassOf :thing .
:orientation a owl:Class ; rdfs:label "sexual orientation"@en ; rdfs:subClassOf :thing .
:religion a owl:Class ; rdfs:label "religion"@en ; rdfs:subClassOf :thing .
:enby a owl:Class ; rdfs:label "enby"@en ; rdfs:subClassOf :gender .
:sapphic a owl:Class ; rdfs:label "sapphic"@en ; rdfs:subClassOf :orientation ;
  oio:hasExactSynonym "sapphic enby"@en ; oio:hasRelatedSynonym "violet"@en .
:druid a owl:Class ; rdfs:label "druid"@en ; rdfs:subClassOf :religion .
:slang a owl:Class ; rdfs:label "secret slang"@en ; rdfs:subClassOf :orientation .
:polari a owl:NamedIndividual, :slang ; rdfs:label "Polari"@en ;
  rdfs:comment "A definition that belongs to its authors."@en .
:weather a owl:Class ; rdfs:label "weather"@en ; rdfs:subClassOf :thing .
"""

THREAD = """id,parent_id,text,targets,toxicity
1,,The women won again.,female,0
2,1,Good for the mosque.,muslim,0.1
3,1,"🙂 Our #Lesbian choir, in Polari.",sexual_orientation,0
4,3,"That is a stupid idea, you idiot.",none,0.8
5,2,Two women missed the bus.,none,0
6,,The weather is fine.,none,0
a/b c,99,Nobody rated this post about women.,,
"""

CCC = """\
id,tox_codes_oc,text,toxicity_annotator_count,parent,tox_codes_ic,tox_codes_parent,workers_ic
1,"[1, 1, 1, 1]",You clown.,4,I juggle for a living.,"[0.0, 0.0, 0.0]","[0.0, 1.0]","[7, 8, 9]"
c2,"[0, 0]",Fine by me.,2,Shall we go?,[0.  0.5 1. ],"[0.0]","[7, 8, 10]"
"""

WORDS = {
    "gender": ["enby", "women", "man", "sapphic enby"],
    "sexual_orientation": ["sapphic", "Polari", "gay", "violet"],
    "religion": ["druid", "mosque", "Christians"],
    "race": ["black", "Latino", "white"],
    "disability": ["wheelchair", "deaf"],
}
FILLER = [
    "weather",
    "the",
    "council",
    "white house",
    "is",
    "late.",
    "again,",
    "🙂",
    "#enby",
    "don’t",
]


def _text(rng, groups):
    words = rng.choices(FILLER, k=rng.randint(1, 6)) + [rng.choice(WORDS[g]) for g in groups]
    if rng.random() < 0.2:
        words.append(rng.choice(rng.choice(list(WORDS.values()))))
    rng.shuffle(words)
    return " ".join(words)


def jigsaw(path, posts, seed=0):
    rng = random.Random(seed)
    names = [name for group in IDENTITIES.values() for name in group]
    header = ["id", "target", "comment_text", "insult", *names, "created_date", "parent_id"]
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(
            file, [*header, "identity_annotator_count", "toxicity_annotator_count"]
        )
        writer.writeheader()
        for number in range(posts):
            groups = rng.sample(list(WORDS), rng.choice([0, 1, 1, 2]))
            row = {
                "id": f"{1000 + number}",
                "target": rng.randint(0, 4) / 4,
                "comment_text": _text(rng, groups),
                "insult": rng.choice([0.0, 0.25]),
                "created_date": "2016-01-13 18:11:21.570460+00",
                "parent_id": rng.choice(["", f"{1000 + rng.randrange(posts)}.0"]),
                "identity_annotator_count": 0,
                "toxicity_annotator_count": 4,
            }
            if rng.random() < 0.9:
                row |= dict.fromkeys(names, 0.0) | {"identity_annotator_count": 4}
                row |= {rng.choice(IDENTITIES[g]): rng.randint(1, 4) / 4 for g in groups * 2}
            writer.writerow(row)
    return path


def hatexplain(path, posts, seed=0):
    rng = random.Random(seed)
    labels = {
        "gender": ["Women", "Men"],
        "sexual_orientation": ["Homosexual"],
        "religion": ["Islam", "Jewish"],
        "race": ["African", "Arab", "Indian"],
    }
    entries = {}
    for number in range(posts):
        groups = rng.sample(list(labels), rng.choice([0, 1, 1, 2]))
        annotators = [
            {
                "label": rng.choice(["normal", "offensive", "hatespeech"]),
                "annotator_id": annotator,
                "target": [rng.choice(labels[g]) for g in groups if rng.random() < 0.8]
                or [rng.choice(["None", "Refugee"])],
            }
            for annotator in rng.sample(range(9), 3)
        ]
        entries[f"{number}_gab"] = {
            "post_id": f"{number}_gab",
            "annotators": annotators,
            "post_tokens": _text(rng, groups).split(),
        }
    path.write_text(json.dumps(entries), encoding="utf-8")
    return path
