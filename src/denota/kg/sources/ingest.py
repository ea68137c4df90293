"""What the reader of one source works with: where pictures may come from, and a record of what was skipped."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from pyoxigraph import Literal, NamedNode, Quad

from denota.errors import InputError
from denota.io.files import write_atomically
from denota.io.pictures import decode, picture_bytes, suffix_of
from denota.kg.iris import DN, FOAF, OURS, RDF, mint
from denota.kg.settings import Settings


@dataclass(frozen=True)
class Skipped:
    source: str
    place: str
    reason: str

    def __str__(self) -> str:
        return f"{self.source}, {self.place}: {self.reason}"


def picture_key(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def keep_picture(folder: Path, subfolder: str, content: bytes) -> tuple[NamedNode, list[Quad]]:
    """Copy a picture into the knowledge base, under a name made from its content, and describe it."""
    key = picture_key(content)
    decode(content, at_least=32)
    file = f"{subfolder}/{key[:2]}/{key}{suffix_of(content)}"
    if not (folder / file).exists():
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / file, content)
    picture = mint("picture", key)
    return picture, [Quad(picture, RDF.type, DN.Picture), Quad(picture, DN.file, Literal(file))]


@dataclass
class Ingest:
    path: Path
    knowledge_base: Path
    settings: Settings
    picture_folders: Sequence[Path]  # Pictures may come from below these, and are looked for in this order.
    skipped: list[Skipped] = field(default_factory=list)
    wants_pictures: bool = False

    def skip(self, place: str, reason: str) -> None:
        self.skipped.append(Skipped(str(self.path), place, reason))

    def picture(self, entity: NamedNode, file: Path, predicate: NamedNode = FOAF.depiction) -> Iterator[Quad]:
        """The statements that attach a picture to an entity, or none if it may not or cannot be read."""
        self.wants_pictures = True
        try:
            folder, found = self._locate(file)
            picture, description = keep_picture(self.knowledge_base, "pictures", picture_bytes(found))
        except InputError as error:
            self.skip(f"picture {file}", str(error))
            return
        yield from description
        yield Quad(picture, DN.origin, local_iri(quote(os.fsencode(found.relative_to(folder).as_posix()))))
        yield Quad(entity, DN.picture, picture)
        yield Quad(entity, predicate, picture)

    def _locate(self, file: Path) -> tuple[Path, Path]:
        # Resolving follows symbolic links, so that a link cannot lead out of the folder.
        try:
            options = [Path(os.path.realpath(folder / file)) for folder in self.picture_folders]
        except ValueError as error:
            raise InputError(f"not a file name ({error})") from error
        allowed = [(folder, path) for path in options for folder in self.picture_folders if path.is_relative_to(folder)]
        if not allowed:
            raise InputError("outside the source's folder; name the folder that holds it with --pictures")
        return next((pair for pair in allowed if pair[1].is_file()), allowed[0])


def local_iri(reference: str) -> NamedNode:
    """Stands for a relative IRI in a source, without saying where on this machine the source was."""
    return NamedNode(f"{OURS}local:{reference}")
