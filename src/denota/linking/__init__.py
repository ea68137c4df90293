"""Linking terms, tagging texts and pictures, and measuring both against gold answers."""
