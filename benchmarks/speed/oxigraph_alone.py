"""Oxigraph's own work on our triples, as a process: dump STORE FILE, or load STORE FILE."""

import sys

from pyoxigraph import DefaultGraph, RdfFormat, Store

if __name__ == "__main__":
    action, store, file = sys.argv[1:]
    syntax = RdfFormat.from_extension(file.rpartition(".")[2])
    if action == "dump":
        Store.read_only(store).dump(file, syntax, from_graph=DefaultGraph())
    else:
        Store(store).bulk_load(path=file, format=syntax, lenient=True)
