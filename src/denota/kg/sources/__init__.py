"""Sources: each is read once into statements, of which the knowledge base keeps its own compressed copy."""
