"""The options that only the published methods have."""

from functools import partial
from typing import Annotated, TypedDict

from denota.options import Option, Place
from denota.remote import BABELFY, BABELFY_KEY, LOOKUP

TERM_BASELINES = ("lookup", "string", "babelfy", "redirect", "vcd")  # In the order of the published table.
ENCODERS = ("bi_encoder", "cross_encoder", "picture_encoder", "clip")
MAX_RETRIEVED = 1000

_vcd, _matchers = partial(Option, only_for="vcd"), partial(Option, only_for="paper")
_LOOKUP = f"ask this service, not the knowledge base (with no URL: {LOOKUP})"
_MODEL = "a hub name or a folder"


class TermBaselineOptions(TypedDict, total=False):
    aggregate: Annotated[str, _vcd("average", "of the cosines to the linked terms", choices=("average", "maximum"))]
    threshold: Annotated[float, _vcd(0.0, "the least cosine that makes a link")]
    vectors: Annotated[Place | None, _vcd(None, "entity vectors in word2vec's format, such as NASARI", "FILE")]
    lookup_service: Annotated[str | None, Option(None, _LOOKUP, "URL", only_for="lookup", bare=LOOKUP)]
    babelfy_service: Annotated[str, Option(BABELFY, f"its key is ${BABELFY_KEY}", "URL", only_for="babelfy")]


class MatcherOptions(TypedDict, total=False):
    glosses: Annotated[int, _matchers(100, "how many to retrieve", "N", within=(0, MAX_RETRIEVED))]
    pictures: Annotated[int, _matchers(100, "how many to retrieve", "M", within=(0, MAX_RETRIEVED))]
    instances: Annotated[int, _matchers(1, "how many to average each score over", "K", within=(1, MAX_RETRIEVED))]
    bi_encoder: Annotated[str | None, _matchers(None, _MODEL, "NAME")]
    picture_encoder: Annotated[str | None, _matchers(None, _MODEL, "NAME")]
    clip: Annotated[str | None, _matchers(None, _MODEL, "NAME")]
