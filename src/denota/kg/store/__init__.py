"""What a knowledge base keeps on disk, and how a write becomes current all at once."""
