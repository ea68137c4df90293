"""English words that are each other's opposites. Encoders put them close together, so they are told apart by rule."""

from collections.abc import Set
from functools import lru_cache

_PAIRS = """
    left/right upper/lower top/bottom front/back front/rear inner/outer inside/outside indoor/outdoor interior/exterior
    internal/external anterior/posterior superior/inferior dorsal/ventral proximal/distal medial/lateral north/south
    east/west northern/southern eastern/western horizontal/vertical ascending/descending male/female men/women
    mens/womens boys/girls maternal/paternal major/minor large/small long/short high/low hot/cold wet/dry
    positive/negative acute/chronic benign/malignant dominant/recessive early/late increased/decreased
    maximum/minimum first/last public/private input/output import/export inlet/outlet ferric/ferrous cupric/cuprous
"""
_PREFIXES = (
    "hyper/hypo macro/micro pre/post intra/extra intra/inter endo/exo homo/hetero over/under super/sub supra/infra"
)


def _both_ways(pairs: str) -> list[tuple[str, str]]:
    return [
        (one, other) for pair in pairs.split() for one in pair.split("/") for other in pair.split("/") if one != other
    ]


_WORDS, _STARTS = _both_ways(_PAIRS), _both_ways(_PREFIXES)


@lru_cache(10_000)
def opposites(word: str) -> frozenset[str]:
    by_prefix = (other + word.removeprefix(one) for one, other in _STARTS if word.startswith(one))
    return frozenset([*(other for one, other in _WORDS if one == word), *by_prefix])


def are_opposed(first: Set[str], second: Set[str]) -> bool:
    """Whether each of two sets of words has one whose opposite only the other has."""
    return any(opposites(word) & (second - first) for word in first - second)
