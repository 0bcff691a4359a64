"""Our vocabulary, identity groups and core terms, as data files."""
