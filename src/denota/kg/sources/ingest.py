"""What the reader of one source works with: where pictures may come from, and a record of what was skipped."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from pyoxigraph import Literal, NamedNode, Quad

from denota.errors import InputError
from denota.io.files import PARTIAL, own_entries, write_atomically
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


def is_picture_of(key: str, content: bytes) -> bool:
    """It is named by its hash, or by that of its original if a dump has taken out its metadata."""
    return picture_key(content) == key or key.encode() in content


def picture_file(subfolder: str, content: bytes) -> str:
    """Where a picture is kept in a knowledge base, under a name made from its content."""
    key = picture_key(content)
    decode(content, at_least=32)
    return f"{subfolder}/{key[:2]}/{key}{suffix_of(content)}"


def keep_picture(folder: Path, file: str, content: bytes) -> None:
    if not (folder / file).exists():
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / file, content)


def sweep_pictures(folder: Path, used: set[Path]) -> None:
    for subfolder in own_entries(folder, "[0-9a-f]{2}"):
        for file in set(own_entries(subfolder, rf"{subfolder.name}[0-9a-f]{{30}}\.[a-z]{{3,4}}({PARTIAL})?")) - used:
            # Other tools name pictures by a hash too, but not by ours.
            if file.suffix == ".partial" or is_picture_of(file.stem, file.read_bytes()):
                file.unlink()


@dataclass
class Ingest:
    path: Path
    knowledge_base: Path
    settings: Settings
    picture_folders: Sequence[Path]  # Pictures may come from below these, and are looked for in this order.
    id_scope: str | None = None  # Set where a table's ids mean nothing outside it.
    skipped: list[Skipped] = field(default_factory=list)
    wants_pictures: bool = False

    def skip(self, place: str, reason: str) -> None:
        self.skipped.append(Skipped(str(self.path), place, reason))

    def picture(self, entity: NamedNode, file: Path, predicate: NamedNode = FOAF.depiction) -> Iterator[Quad]:
        """The statements that attach a picture to an entity, or none if it may not or cannot be read."""
        self.wants_pictures = True
        try:
            folder, found = self._locate(file)
            kept = picture_file("pictures", content := picture_bytes(found))
        except InputError as error:
            self.skip(f"picture {file}", str(error))
            return
        keep_picture(self.knowledge_base, kept, content)
        picture = mint("picture", Path(kept).stem)
        yield Quad(picture, RDF.type, DN.Picture)
        yield Quad(picture, DN.file, Literal(kept))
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
