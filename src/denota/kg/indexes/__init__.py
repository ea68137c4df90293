"""Indexes derived from the store, for what SPARQL cannot do fast. Any of them can be deleted and is made again."""
