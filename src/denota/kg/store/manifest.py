"""`denota.json`, the file that says which generation of a knowledge base is current. Replacing it is the commit."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from denota.errors import KnowledgeBaseError
from denota.io.files import write_atomically
from denota.kg.settings import Settings

FORMAT = 2
FILE_NAME = "denota.json"


@dataclass(frozen=True)
class Source:
    """A file or folder that was added. `id` is a hash of its statements, and `copy` the file that keeps them."""

    id: str
    name: str
    copy: str
    triples: int
    skipped: int
    file_hash: str | None  # Set where the bytes of the file alone decide its statements.
    path: str | None = None  # Where it was, from the knowledge base's folder. The file there replaces it.
    id_scope: str | None = None  # What stands before its ids, where they are its own.
    without: tuple[str, ...] = ()  # The entities that were removed from it.

    def __post_init__(self) -> None:
        object.__setattr__(self, "without", tuple(self.without))  # JSON gives a list.

    def file_beside(self, folder: Path) -> Path | None:
        """The file that it was read from, if that is still where it was from a knowledge base's folder."""
        file = (folder.resolve() / self.path).resolve() if self.path else None
        return file if file and file.exists() else None


@dataclass(frozen=True)
class Manifest:
    generation: str = ""  # Changes with every write.
    content: str = ""  # Changes with every build, and names the derived indexes.
    settings: Settings = field(default_factory=Settings)
    sources: tuple[Source, ...] = ()
    projected: int = 0  # The revision of `saved.sqlite` that the store shows.
    format: int = FORMAT

    @classmethod
    def read(cls, folder: Path) -> Manifest:
        path = folder / FILE_NAME
        try:
            fields = json.loads(path.read_bytes())
            if (version := fields["format"]) > FORMAT:
                raise KnowledgeBaseError(
                    f"{folder} has format {version}, and this denota reads up to format {FORMAT}; upgrade denota"
                )
            sources = tuple(Source(**source) for source in fields.pop("sources"))
            return cls(settings=Settings(**fields.pop("settings")), sources=sources, **fields)
        except FileNotFoundError, NotADirectoryError:
            raise KnowledgeBaseError(
                f"{folder} is not a knowledge base; make one with `denota build {folder} SOURCE...`"
            ) from None
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise KnowledgeBaseError(f"{path} is damaged ({error}); restore it from a backup") from error

    def write(self, folder: Path) -> None:
        write_atomically(folder / FILE_NAME, json.dumps({"format": self.format} | asdict(self), indent=2).encode())
