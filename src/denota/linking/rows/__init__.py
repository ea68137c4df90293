"""Using the rest of a table's row as evidence for its term."""
