"""Files and frames to a `Corpus`: first a sheet of text, then a role for each of its columns."""

from kg.corpus.model import Corpus
from kg.corpus.options import ReadOptions
from kg.corpus.reading import corpus_name, is_annotations_only, read_corpus

__all__ = ["Corpus", "ReadOptions", "corpus_name", "is_annotations_only", "read_corpus"]
