"""Users' own SPARQL queries, with functions that link, tag and compare."""

from denota.sparql.execution import Execution, run
from denota.sparql.results import Answer, answer, plain, rows, turtle

__all__ = ["Answer", "Execution", "answer", "plain", "rows", "run", "turtle"]
