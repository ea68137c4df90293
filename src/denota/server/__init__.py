"""`denota serve`: a SPARQL endpoint, a reconciliation service, a JSON API and a page, over one knowledge base."""
