"""Tagging a text and a picture with an entity."""
