"""Matching an ontology to a knowledge base: the term linker's candidates, weighed by names and structure."""
