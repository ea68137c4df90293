"""Reading what is to be tagged: a table of texts and pictures, or a folder of pictures."""

from pathlib import Path

from denota.errors import InputError
from denota.io.pictures import files_below, is_picture
from denota.io.tables import Table, read_table
from denota.records import TagInput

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
