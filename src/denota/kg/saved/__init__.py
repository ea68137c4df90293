"""What users save: lists and batches, and decisions on their rows. SQLite holds them, and the store shows them."""
