"""Linking terms: a list is read as a whole, since each term is context for the others."""
