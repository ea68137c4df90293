"""Reading what is to be linked or tagged: a list, a column of a table, a table of pictures, or a folder of them."""

from pathlib import Path

from denota.errors import InputError
from denota.io.pictures import files_below, is_picture
from denota.io.tables import JSON_LINES, TABLES, Table, lines_of, read_table, read_text
from denota.records import TagInput, Term

TERM_COLUMNS = [
    "term",
    "label",
    "name",
    "terms",
    "labels",
    "names",
    "class name",
    "class",
    "category",
    "object",
    "text",
]
DESCRIPTION_COLUMNS = ["description", "definition", "gloss"]


def read_terms(path: Path, column: str | None = None, description_column: str | None = None) -> list[Term]:
    if column is None and description_column is None and path.suffix.lower() not in TABLES:
        # An empty line is a row too, so that results line up with the file.
        return [Term(line.rstrip("\n")) for line in lines_of(read_text(path).rstrip())]
    wanted = [column] if column else TERM_COLUMNS
    return terms_in(read_table(path, [*wanted, *DESCRIPTION_COLUMNS]), column, description_column)


def terms_in(table: Table, column: str | None = None, description_column: str | None = None) -> list[Term]:
    if not table.header:
        return []
    if (
        column is None
        and not table.column(TERM_COLUMNS)
        and len(table.header) == 1
        and table.path.suffix.lower() not in JSON_LINES
    ):
        return [Term(text) for text in (table.header[0], *(row.text(table.header[0]) for row in table.rows))]
    column = table.require([column] if column else TERM_COLUMNS, "Choose one with --column.")
    described = table.require([description_column]) if description_column else table.column(DESCRIPTION_COLUMNS)
    return [
        Term(
            row.text(column),
            description=row.text(described).strip() if described != column else "",
            columns={name: row.cells.get(name) for name in table.header if name != column},
        )
        for row in table.rows
    ]


TEXT_COLUMNS = ["text", "caption", "description"]
IMAGE_COLUMNS = ["image", "picture", "photo", "image path", "file name", "file", "path"]


def read_batch(path: Path, text_column: str | None = None, image_column: str | None = None) -> list[TagInput]:
    if path.is_dir():
        pictures = [TagInput(image=file) for file in files_below(path) if is_picture(file)]
        if not pictures:
            raise InputError(f"{path}: this folder has no pictures")
        return pictures
    return inputs_in(read_batch_table(path, text_column, image_column), text_column, image_column)


def read_batch_table(path: Path, *chosen_columns: str | None) -> Table:
    return read_table(path, [*filter(None, chosen_columns), *TEXT_COLUMNS, *IMAGE_COLUMNS])


def inputs_in(table: Table, text_column: str | None = None, image_column: str | None = None) -> list[TagInput]:
    text = table.require([text_column]) if text_column else table.column(TEXT_COLUMNS)
    image = table.require([image_column]) if image_column else table.column(IMAGE_COLUMNS)
    if not text and not image:
        table.require(["text", "image"], "Choose with --text-column and --image-column.")
    inputs = []
    for row in table.rows:
        name = row.text(image).strip() or None
        file = table.path.parent / name.replace("\\", "/") if name else None
        others = {column: row.cells.get(column) for column in table.header if column not in (text, image)}
        inputs.append(TagInput(row.text(text) or None, file, name, others))
    return inputs
