"""The SPARQL endpoint, whose queries run in processes that can be killed."""
