"""The knowledge base: its folder, store, sources, embeddings and derived indexes."""
