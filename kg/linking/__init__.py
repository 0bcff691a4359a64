"""Ontology to lexicon to mentions."""
