"""What a knowledge base was told to use: its language, its models and the roles of its predicates."""

import re
import tomllib
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from pyoxigraph import NamedNode

from denota.errors import InputError
from denota.io.tables import read_text
from denota.kg.iris import require_iri
from denota.kg.options import SettingOptions
from denota.options import completed
from denota.queries import AnyOf
from denota.text import primary_language

ENGLISH_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
PICTURE_MODEL = "timm/ViT-B-16-SigLIP"
CROSS_ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"


@dataclass(frozen=True)
class Settings:
    language: str = "en"
    text_model: str = ENGLISH_MODEL
    picture_model: str = PICTURE_MODEL
    embed: str = "auto"
    profile: dict[str, list[str]] = field(default_factory=dict)

    def predicates(self, *roles: str) -> list[NamedNode]:
        iris = (iri for role in roles for iri in self.profile.get(role, []) + _default_profile()[role])
        return list(map(NamedNode, dict.fromkeys(iris)))

    def path(self, *roles: str) -> AnyOf:
        return AnyOf(tuple(self.predicates(*roles)))

    def changed(self, options: SettingOptions) -> Settings:
        """These settings with the options of a build, of which None means "as before"."""
        given: dict[str, Any] = {k: v for k, v in completed(SettingOptions, options).items() if v is not None}
        if "language" in given:
            language = given["language"] = language_tag(given["language"])
            if primary_language(language) != "en" and self.text_model == ENGLISH_MODEL:
                given.setdefault("text_model", MULTILINGUAL_MODEL)
        for model in given.keys() & {"text_model", "picture_model"}:
            folder = Path(given[model])
            given[model] = str(folder.resolve() if folder.is_dir() else given[model])
        if "profile" in given:
            given["profile"] = _read_profile(Path(given["profile"]))
        return replace(self, **given)


def language_tag(written: str) -> str:
    if not re.fullmatch("[a-z]{2,3}(-[a-z0-9]+)*", tag := written.lower().replace("_", "-")):
        raise InputError(f"{written!r} is not a language tag, such as en, de or pt")
    return tag


@cache
def _default_profile() -> dict[str, list[str]]:
    roles = tomllib.loads(Path(__file__).with_name("profile.toml").read_text(encoding="utf-8"))
    return {role: list(map(require_iri, iris)) for role, iris in roles.items()}


def _read_profile(path: Path) -> dict[str, list[str]]:
    try:
        roles = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: {error}") from error
    for role, iris in roles.items():
        if role not in _default_profile():
            raise InputError(f"{path}: {role!r} is not a role; the roles are {', '.join(_default_profile())}")
        if not isinstance(iris, list) or not all(isinstance(iri, str) for iri in iris):
            raise InputError(f'{path}: {role} must be a list of IRIs, such as ["rdfs:label"]')
    return {role: list(map(require_iri, iris)) for role, iris in roles.items()}
