"""All that needs torch: converting a model, training it, and running it on a GPU."""
