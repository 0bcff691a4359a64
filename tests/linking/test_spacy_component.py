import shutil
import subprocess
import sys

import pytest
import spacy

import kg
import kg.linking.spacy_component

ONTOLOGY = '<urn:polari> <http://www.w3.org/2000/01/rdf-schema#label> "Polari" .'


def pipeline(**config):
    nlp = spacy.blank("en")
    nlp.add_pipe("toxkg_linker", config=config)
    return nlp


def spans(doc):
    return [(span.start_char, span.end_char, span.kb_id_) for span in doc.spans["toxkg"]]


def test_the_core_terms_singly_and_in_batches():
    nlp = pipeline()
    texts = ["🙂 Two women", "", "trans fat", "you b!tch"]
    docs = list(nlp.pipe(texts, batch_size=3))
    assert [spans(doc) for doc in docs] == [spans(nlp(text)) for text in texts]
    assert spans(docs[0]) == [(6, 11, "https://w3id.org/toxkg/term/woman")]
    assert [[span.text for span in doc.spans["toxkg"]] for doc in docs[1:]] == [[], [], ["b!tch"]]
    assert docs[3].spans["toxkg"].attrs["scores"] == [0.9]


def test_a_saved_pipeline_needs_no_graph(build, write, tmp_path):
    build("text\nHello\n", ontologies=write(ONTOLOGY, "o.ttl")).close()
    pipeline(graph=str(tmp_path / "graph")).to_disk(tmp_path / "pipeline")
    shutil.rmtree(tmp_path / "graph")
    assert spans(spacy.load(tmp_path / "pipeline")("in Polari")) == [(3, 9, "urn:polari")]


def test_a_missing_graph_is_explained(tmp_path):
    with pytest.raises(kg.ToxkgError, match="absent does not exist"):
        pipeline(graph=str(tmp_path / "absent"))("text")


def test_a_build_does_not_import_spacy(write, tmp_path):
    script = "import sys, kg; kg.build_graph(*sys.argv[1:]); assert 'spacy' not in sys.modules"
    arguments = [write("text\nHello\n"), tmp_path / "graph"]
    subprocess.run([sys.executable, "-c", script, *arguments], check=True)
