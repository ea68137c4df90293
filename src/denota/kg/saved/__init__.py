"""What users save: links, tags and reviews."""
