"""Users' own SPARQL queries, with functions that link, tag and compare."""

from denota.functions.execution import Execution, run
from denota.functions.results import Answer, answer, plain, rows, turtle

__all__ = ["Answer", "Execution", "answer", "plain", "rows", "run", "turtle"]
