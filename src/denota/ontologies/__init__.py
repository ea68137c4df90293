"""Our vocabulary, and reading the term lists and ontologies that users bring."""
