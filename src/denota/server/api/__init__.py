"""The JSON API, which the review page uses."""
