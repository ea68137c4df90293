"""The settings of a build. Each is remembered, so None means "as before"."""

from collections.abc import Sequence
from typing import Annotated, TypedDict

from denota.options import Option, Place

_EMBED = (
    "encode at build what linking needs and what is quick (auto, the default), everything, or nothing until first use"
)
_IDS = "whether a table's ids are its own, or mean what other tables mean by them (default: shared, unless they clash)"


class VocabularyOptions(TypedDict, total=False):
    language: Annotated[str | None, Option(None, "the language of names and glosses (default: en)", "TAG")]
    profile: Annotated[Place | None, Option(None, "further predicates that mean name, gloss, broader, ...", "TOML")]


class SettingOptions(VocabularyOptions, total=False):
    text_model: Annotated[Place | None, Option(None, "a sentence encoder, by hub name or folder", "NAME")]
    picture_model: Annotated[Place | None, Option(None, "a CLIP-like model, by hub name or folder", "NAME")]
    embed: Annotated[str | None, Option(None, _EMBED, choices=("auto", "all", "lazy"))]


class BuildOptions(SettingOptions, total=False):
    pictures: Annotated[Sequence[Place], Option((), "also take pictures from this folder", "DIR")]
    ids: Annotated[str | None, Option(None, _IDS, choices=("own", "shared"))]
