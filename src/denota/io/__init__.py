"""Files in and out: tables, rows of results, pictures, RDF syntaxes, locks and progress."""
