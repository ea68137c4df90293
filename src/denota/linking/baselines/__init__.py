"""The two papers' own methods, with their options, for comparison."""
