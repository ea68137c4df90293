"""Decoding pictures, so that every format gives the pixels that a person would see."""

import io
from functools import cache
from pathlib import Path
from typing import Any

from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from denota.errors import InputError

MEDIA_TYPES = {
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".png": "image/png",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".bmp": "image/bmp",
    ".tif": "image/tiff",
    ".tiff": "image/tiff",
    ".heic": "image/heif",
    ".heif": "image/heif",
    ".avif": "image/avif",
}
MAX_BYTES = 100 * 2**20
MAX_PIXELS = 80_000_000
# Pillow knows more formats, but some of those run other programs to decode.
_FORMATS = ["JPEG", "PNG", "GIF", "WEBP", "BMP", "TIFF", "HEIF", "AVIF"]
_NOTES = {"exif", "xmp", "comment", "photoshop"}

PictureInput = str | Path | bytes | Image.Image


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in MEDIA_TYPES


def files_below(folder: Path) -> list[Path]:
    """Every file in or below `folder`, in a stable order, without hidden files and folders."""
    found = (path for path in folder.rglob("*") if not any(p.startswith(".") for p in path.relative_to(folder).parts))
    return sorted(path for path in found if not path.is_dir())


def picture_bytes(picture: PictureInput) -> bytes:
    if isinstance(picture, Image.Image):
        buffer = io.BytesIO()
        _visible(picture).save(buffer, "PNG", compress_level=1)
        return buffer.getvalue()
    if not isinstance(picture, bytes):
        if not Path(picture).is_file():
            raise InputError("no such file")
        try:
            with Path(picture).open("rb") as file:
                picture = file.read(MAX_BYTES + 1)
        except OSError as error:
            raise InputError(str(error.strerror)) from error
    if len(picture) > MAX_BYTES:
        raise InputError(f"larger than the limit of {MAX_BYTES >> 20} MB")
    return picture


def decode(content: bytes, at_least: int = 448) -> Image.Image:
    """An upright RGB picture. A large JPEG is decoded at a fraction of its size, but `at_least` pixels a side."""
    try:
        picture = _open(content)
        if picture.width * picture.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        if min(picture.size) < 2:
            raise OSError(f"only {picture.width}×{picture.height} pixels")
        picture.draft("RGB", (at_least, at_least))
        return _visible(picture)
    except Image.DecompressionBombError as error:
        raise InputError(f"more than the limit of {MAX_PIXELS // 10**6} million pixels") from error
    except UnidentifiedImageError as error:
        raise InputError("not a picture in a known format") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise InputError(f"unreadable picture: {error}") from error


def suffix_of(content: bytes) -> str:
    """The file name ending for the format that a decodable picture really has."""
    name = str(_open(content).format).lower()
    return ".jpg" if name in ("jpeg", "mpo") else f".{name}"


def without_metadata(content: bytes, id: str) -> bytes:
    """A picture with no place, time, camera or comment. One that had any is encoded again, marked with `id`."""
    picture = _open(content)
    picture.load()  # A PNG may have texts after its pixels.
    exif, is_jpeg = Image.Exif(), picture.format == "JPEG"
    if id.encode() in content or not (
        picture.getexif() or getattr(picture, "text", None) or _NOTES & picture.info.keys()
    ):
        return content
    upright = picture if is_jpeg else ImageOps.exif_transpose(picture)
    if is_jpeg and (orientation := picture.getexif().get(ExifTags.Base.Orientation)):
        exif[ExifTags.Base.Orientation] = orientation
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.ImageUniqueID] = id
    kept: dict[str, Any] = {key: upright.info[key] for key in ("icc_profile", "transparency") if key in upright.info}
    upright.info = {}
    format = "JPEG" if picture.format == "MPO" else picture.format
    settings = (
        {"comment": id} if format == "GIF" else {"quality": "keep" if is_jpeg else 95} if format != "TIFF" else {}
    )
    upright.save(buffer := io.BytesIO(), format, exif=exif.tobytes(), **settings, **kept)
    return buffer.getvalue()


def _open(content: bytes) -> Image.Image:
    _register_formats()
    return Image.open(io.BytesIO(content), formats=_FORMATS)


@cache
def _register_formats() -> None:
    from pillow_heif import register_heif_opener

    register_heif_opener()


def _visible(picture: Image.Image) -> Image.Image:
    picture = ImageOps.exif_transpose(picture)
    if picture.mode.startswith("I;16"):  # Converting would clip 16-bit grey to white.
        picture = picture.point(lambda value: value / 256)
    if picture.has_transparency_data:
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    return picture.convert("RGB")
