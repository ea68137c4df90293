"""The label files of vision data sets, as terms. Their ids pass through, and what else they say is a hint."""

import json
import re
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import Any

from denota.errors import InputError
from denota.io.progress import log
from denota.records import Term

_OTHER_FORMATS = {
    **dict.fromkeys((".html", ".htm"), "HTML"),
    **dict.fromkeys((".ini", ".cfg", ".conf", ".data"), "a file of settings"),
    **dict.fromkeys((".py", ".js", ".m", ".sql", ".ipynb", ".prototxt"), "program code"),
    **dict.fromkeys((".doc", ".docx", ".odt", ".rtf"), "a word processor's document"),
    **{f".{name.lower()}": name for name in ("TOML", "PDF", "Parquet", "ZIP")},
}
_ITEM = re.compile(r"^\s*item\s*:?\s*\{", re.M)
_PBTXT_TOKEN = re.compile(r"""#.*|([{}])|(\w++)\s*+:\s*+("(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|[\w.+-]++)|\w++""")
_YAML_NAMES = re.compile(r"^names\s*:", re.M)
_MARKUP = re.compile(r"\s*<(\?xml|!doctype|html|\w+>\s*<)", re.I)
_VOC_LINE = re.compile(r"([^:]+):(\d+,\s*\d+,\s*\d+)?:[^:]*:[^:]*")
_SYNSET_LINE = re.compile(r"(n\d{8}|/[mg]/\w+)[ :]+(\S.*)")
_NUMBERED_LINE = re.compile(r"\s*(\d+)(?:[:.)]\s*|\s+)(\S.*)")


def refuse_other_formats(path: Path) -> None:
    if name := _OTHER_FORMATS.get(path.suffix.lower()):
        raise InputError(f"{path}: this is {name}, which denota does not link; save the terms as a list or a table")


def read_label_file(path: Path, text: str) -> list[Term] | None:
    """None for a plain list or a table."""
    suffix = path.suffix.lower()
    if suffix == ".json" or re.match(r'\s*(\{\s*"|\[\s*["{[])', text):
        format, terms = "JSON", list(_json_terms(path, text))
    elif suffix in (".yaml", ".yml") or _YAML_NAMES.search(text):
        format, terms = "YOLO's YAML", list(_yolo_terms(path, text))
    elif suffix == ".pbtxt" or _ITEM.search(text):
        format, terms = "a protobuf label map", list(_pbtxt_terms(path, text))
    elif _MARKUP.match(text):
        raise InputError(f"{path}: this is XML or HTML, and no ontology; save the terms as a list or a table")
    else:
        format, terms = _line_terms([line.rstrip() for line in text.split("\n") if line.strip()])
    if not terms and format:
        raise InputError(f"{path}: it is read as {format}, but has no labels")
    if format:
        log.info("Reading %s as %s", path, format)
    return terms or None


def _json_terms(path: Path, text: str) -> Iterator[Term]:
    try:
        content = json.loads(text)
        if "\\ud" in text.lower():  # Half of a surrogate pair is no text.
            json.dumps(content, ensure_ascii=False).encode()
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON ({error})") from error
    if isinstance(content, dict):
        content = content.get("categories") or content.get("id2label") or content
    advice = "this JSON is not COCO's or LVIS's categories, a list of names, or names by number"
    for number, item in _numbered(content, f"{path}: {advice}"):
        match item:
            case str(name):
                yield Term(name, columns={"id": number})
            case [str(identifier), str(name)]:  # As in Keras's index of ImageNet.
                yield Term(name, columns={"id": number, "synset": identifier})
            case {"name": str(name)}:
                yield _category(name, item)
            case _:
                raise InputError(f"{path}: {advice}; see its item {number}")


def _category(name: str, category: dict[str, Any]) -> Term:
    def texts(value: Any) -> tuple[str, ...]:
        found = value if isinstance(value, list) else [value]
        return tuple(text for text in found if isinstance(text, str) and text.lower() not in (name.lower(), "none", ""))

    return Term(
        name,
        description=" ".join(texts(category.get("def"))),
        synonyms=texts(category.get("synonyms")),
        neighbours=texts(category.get("supercategory")),
        columns={key: category[key] for key in ("id", "supercategory", "synset") if key in category},
    )


def _yolo_terms(path: Path, text: str) -> Iterator[Term]:
    import yaml

    try:
        content = yaml.load(text, yaml.BaseLoader)  # It leaves `no` and `007` as they are written.
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path}: not valid YAML: {' '.join(str(error).split())}") from error
    problem = f"{path}: this YAML has no list of class `names`, as YOLO's has"
    for number, name in _numbered(content.get("names") if isinstance(content, dict) else content, problem):
        if not isinstance(name, str):
            raise InputError(problem)
        yield Term(name, columns={"id": number})


def _numbered(content: Any, problem: str) -> list[tuple[int, Any]]:
    """The items of a list, or of a mapping from numbers to them or from them to numbers."""
    if isinstance(content, list):
        return list(enumerate(content))
    if isinstance(content, dict) and all(re.fullmatch(r"\d{1,9}", key) for key in content):
        return [(int(key), item) for key, item in content.items()]
    if isinstance(content, dict) and len({n for n in content.values() if type(n) is int}) == len(content):
        return [(number, name) for name, number in content.items()]
    raise InputError(problem)


def _pbtxt_terms(path: Path, text: str) -> Iterator[Term]:
    depth, fields = 0, dict[str, str]()
    for token in _PBTXT_TOKEN.finditer(text):
        brace, key, value = token.groups()
        depth += (brace == "{") - (brace == "}")
        if key and depth == 1:  # Deeper fields are those of key points.
            fields[key] = re.sub(r"\\(.)", r"\1", value[1:-1]) if value[0] in "'\"" else value
        if brace == "}" and depth == 0:
            if not (name := fields.pop("display_name", "") or fields.pop("name", "")):
                raise InputError(f"{path}, line {text.count(chr(10), 0, token.start()) + 1}: this item has no name")
            yield Term(name, columns={key: fields[key] for key in ("id", "name") if key in fields})
            fields = {}
    if depth:
        raise InputError(f"{path}: its braces do not match")


def _line_terms(lines: list[str]) -> tuple[str, list[Term]]:
    """A format only if every line has it."""

    def matches(pattern: re.Pattern[str], some: list[str]) -> list[re.Match[str]]:
        found = list(takewhile(bool, map(pattern.fullmatch, some)))
        return found if len(found) == len(some) else []  # type: ignore[return-value]

    if found := matches(_VOC_LINE, [line for line in lines if not line.startswith("#")]):
        return "a VOC label map", [Term(line[1], columns={"id": at, "color": line[2]}) for at, line in enumerate(found)]
    if found := matches(_SYNSET_LINE, [line.replace("\t", " ") if line[0] == "n" else line for line in lines]):
        names = [[name.strip() for name in line[2].split(",")] for line in found]
        rows = zip(found, names, strict=True)
        return "synsets", [Term(name, synonyms=tuple(rest), columns={"id": line[1]}) for line, (name, *rest) in rows]
    # `10 mm` and `11 mm` are terms. Ids count up from 0 or 1, before different names.
    found = matches(_NUMBERED_LINE, lines) if not any("\t" in line for line in lines) else []
    numbers = [int(line[1][:18]) for line in found]
    is_counting = (
        len(found) > 1 and numbers[0] <= 1 and numbers == sorted(set(numbers)) and numbers[-1] < 1.5 * len(found)
    )
    if is_counting and len({line[2].split()[0] for line in found}) > len(found) / 2:
        return "numbered labels", [Term(line[2], columns={"id": int(line[1])}) for line in found]
    return "", []
