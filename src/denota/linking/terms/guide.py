"""What the matcher of ontologies tells the term linker, and asks of it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from denota.records import Term


class Guide(NamedTuple):
    among: np.ndarray | None  # For each entity, whether it may be an answer.
    suggested: Mapping[Term, Sequence[int]]  # Entities that are to be among a term's candidates.
    features: Sequence[str]  # To be given among each candidate's scores.


NO_GUIDE = Guide(None, {}, ())
