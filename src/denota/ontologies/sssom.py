"""SSSOM/TSV 1.0: a YAML block in comment lines, then a table of mappings whose identifiers are CURIEs."""

import csv
import io
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, date, datetime, time
from importlib.metadata import version
from itertools import chain, count
from pathlib import Path
from typing import Any

from pyoxigraph import NamedNode

from denota.errors import InputError
from denota.io.progress import counted, log
from denota.io.rows import as_typed, write_rows
from denota.io.syntaxes import is_rdf_file, syntax_suffix
from denota.io.tables import JSON_LINES, SPREADSHEETS, lines_of, read_text
from denota.kg.iris import OWL, SKOS, mint
from denota.kg.saved.database import as_timestamp
from denota.ontologies.mappings import Mapping, confidence_in
from denota.queries import PREFIXES
from denota.records import Link, Term

BUILT_IN = {prefix: PREFIXES[prefix] for prefix in ("owl", "rdf", "rdfs", "skos", "xsd")} | {
    "semapv": "https://w3id.org/semapv/vocab/",
    "sssom": "https://w3id.org/sssom/",
    "linkml": "https://w3id.org/linkml/",
}
NO_LICENSE = "https://w3id.org/sssom/license/unspecified"
_NO_TERM = BUILT_IN["sssom"] + "NoTermFound"
_JUSTIFICATIONS = {
    "string": "LexicalMatching",
    "redirect": "LexicalMatching",
    "lookup": "LexicalMatching",
    "vcd": "SemanticSimilarityThresholdMatching",
    "auto": "CompositeMatching",
}
_RELATIONS = {
    "same": ["owl:sameAs", "owl:equivalentClass", "owl:equivalentProperty", "skos:exactMatch", "owl:differentFrom"],
    "broader": ["skos:broadMatch", "rdfs:subClassOf", "rdfs:subPropertyOf"],
    "narrower": ["skos:narrowMatch"],
    "related": ["skos:closeMatch", "skos:relatedMatch", "rdfs:seeAlso", "oboInOwl:hasDbXref"],
}
_BY_PEOPLE = ("ManualMappingCuration", "MappingReview")
_UNDECIDED = "no decisions"  # Otherwise the version of one of our files is the time of its list's last decision.
_SHOWN = 5
_OBO_ID = re.compile(r"([A-Z][A-Za-z]+):(\d+)")
_UP_TO_NON_ASCII = re.compile(r".*[^\x00-\x7f]")
_OBO_ID_SPACE = re.compile(re.escape(PREFIXES["obo"]) + r"([A-Za-z]+)_")


def justification(link: Link) -> str:
    return "MappingReview" if link.reviewed else _JUSTIFICATIONS.get(link.method, "UnspecifiedMatching")


def write_sssom(
    name: str,
    links: Iterable[tuple[Link, NamedNode]],
    prefixes: dict[str, str],
    target: str,
    license: str,
    last_decision: str,
) -> bytes:
    """Each link with its predicate. A term without one is mapped to `sssom:NoTermFound` in `target`.

    Each entity that a person has ruled out is a mapping with the modifier `Not`.
    """
    import yaml

    curies, links = _Curies(prefixes), list(links)
    has_denials = any(link.rejected for link, _ in links)

    def row(link: Link, predicate: NamedNode, is_denied: bool = False) -> dict[str, Any]:
        return {
            "subject_id": curies.compress(link.source) if link.source else None,
            "subject_label": link.term,
            "predicate_id": curies.compress(predicate.value),
            **({"predicate_modifier": "Not" if is_denied else None} if has_denials else {}),
            "object_id": curies.compress(link.iri or _NO_TERM),
            "object_label": link.label,
            "mapping_justification": f"semapv:{justification(link)}",
            "subject_type": None if link.source else "rdfs literal",
            "confidence": round(link.confidence, 4) if link.iri else None,
            "comment": link.evidence,
        }

    rows = []
    for link, predicate in links:
        # That one entity is wrong does not say that nothing fits.
        rows += [row(link, predicate)] if link.iri or link.unlinkable or not link.rejected else []
        denied = (
            Link(link.input, link.method, iri, confidence=1.0, evidence="rejected in review", reviewed=True)
            for iri in sorted(link.rejected)
        )
        rows += [row(denial, SKOS.exactMatch, is_denied=True) for denial in denied]
    object_source = curies.compress(target)
    metadata = {
        "curie_map": {prefix: iri for prefix, iri in sorted(curies.used.items()) if prefix not in BUILT_IN},
        "mapping_set_id": mint("mappings", name).value,
        "mapping_set_version": last_decision or _UNDECIDED,
        "license": license,
        "object_source": object_source,
        "mapping_tool": "denota",
        "mapping_tool_version": version("denota"),
    }
    out = io.StringIO()
    out.writelines(f"#{line}\n" for line in yaml.safe_dump(metadata, sort_keys=False, width=10_000).splitlines())
    write_rows({tuple(row.values()): row for row in rows}.values(), "tsv", out)
    return out.getvalue().encode()


def is_sssom(path: Path) -> bool:
    is_other = is_rdf_file(path) or syntax_suffix(path) in (*SPREADSHEETS, *JSON_LINES, ".json")
    return not is_other and bool(re.search(r"\bpredicate_id\b", read_text(path)[: 2**20], re.I))


def read_sssom(path: Path) -> list[Mapping]:
    metadata, rows = _parts(path)
    curie_map = metadata.get("curie_map") or {}
    if not isinstance(curie_map, dict) or not all(isinstance(iri, str) for iri in curie_map.values()):
        raise InputError(f"{path}: curie_map must give an IRI for each prefix")
    prefixes = PREFIXES | BUILT_IN | curie_map
    relations = {_expanded(curie, PREFIXES): relation for relation, curies in _RELATIONS.items() for curie in curies}
    mappings, unknown, unusable = [], [], []
    for line, row in rows:
        try:
            subject, predicate, target = (
                _expanded(row[slot], prefixes) if row.get(slot) else None
                for slot in ("subject_id", "predicate_id", "object_id")
            )
            label = as_typed(row.get("subject_label", ""))
            literal = row.get("subject_type", metadata.get("subject_type")) == "rdfs literal"
            if row.get("object_type", metadata.get("object_type")) == "rdfs literal":
                raise ValueError("its object is a text, and no entity")
            if not (predicate and target and (label if literal else subject)):
                raise ValueError("a mapping needs predicate_id, object_id, and subject_id or a literal subject_label")
            confidence = confidence_in(row.get("confidence"))
        except ValueError as error:
            unusable.append(f"{path}, line {line}: {error}")
            continue
        if predicate not in relations:
            unknown.append(row["predicate_id"])
        elif subject != _NO_TERM:
            negated = (row.get("predicate_modifier", "").lower() == "not") != (predicate == OWL.differentFrom.value)
            mapping = Mapping(
                Term(label, None if literal else subject),
                None if target == _NO_TERM else target,
                relations[predicate],
                confidence,
                negated,
                row.get("object_label", ""),
            )
            mappings.append(_with_standing(mapping, {slot: value for slot, value in (metadata | row).items() if value}))
    if unusable and len(unusable) == len(rows):
        raise InputError(unusable[0])
    if unusable:
        log.warning("Left out %s:\n  %s", counted(len(unusable), "row"), "\n  ".join(unusable[:_SHOWN]))
    if unknown:
        log.warning("Left out %s with %s", counted(len(unknown), "mapping"), ", ".join(sorted(set(unknown))))
    return mappings


def _with_standing(mapping: Mapping, slots: dict[str, Any]) -> Mapping:
    """Who made it and when, by its own slots and its file's. One that says nothing is a person's if it is sure."""
    how, is_ours = (
        str(slots.get("mapping_justification", "")).rpartition(":")[2].rpartition("/")[2],
        slots.get("mapping_tool") == "denota",
    )
    is_unspecified = how in ("", "UnspecifiedMatching") and not is_ours
    is_reviewed = how in _BY_PEOPLE or not slots.keys().isdisjoint(("reviewer_id", "reviewer_label"))
    version, given = None, str(slots.get("mapping_set_version"))
    with suppress(ValueError):
        if is_ours:
            version = "" if given == _UNDECIDED else as_timestamp(datetime.fromisoformat(given))
        else:
            version = as_timestamp(datetime.combine(date.fromisoformat(str(slots.get("mapping_date"))), time.max, UTC))
    is_guess = not (is_reviewed or (is_unspecified and mapping.confidence >= 1))
    return replace(mapping, is_guess=is_guess, is_ours=is_ours, has_confidence="confidence" in slots, version=version)


def _parts(path: Path) -> tuple[dict[str, Any], list[tuple[int, dict[str, str]]]]:
    import yaml

    lines = list(lines_of(read_text(path)))
    start = next((at for at, line in enumerate(lines) if line.strip() and not line.startswith(("#", '"#'))), len(lines))
    block, beside = "\n".join(map(_uncommented, lines[:start])), path.with_suffix(".yml")
    try:
        metadata = yaml.load(read_text(beside) if not block.strip() and beside.exists() else block, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path}: the lines that begin with # are not YAML: {' '.join(str(error).split())}") from error
    separator = max("\t,;", key="".join(lines[start : start + 1]).count)
    reader = csv.reader(lines[start:], delimiter=separator, strict=True)
    try:
        header = [name.strip().lower() for name in next(reader, [])]
        rows = [(start + reader.line_num, cells) for cells in reader if any(map(str.strip, cells))]
    except csv.Error as error:
        raise InputError(f"{path}, line {start + reader.line_num}: {error}; check the quotation marks") from error
    if "predicate_id" not in header:
        raise InputError(f"{path}, line {start + 1}: expected SSSOM's column names, such as predicate_id")
    return metadata if isinstance(metadata, dict) else {}, [
        (
            line,
            {
                slot: cell if slot == "subject_label" else cell.strip()
                for slot, cell in zip(header, cells, strict=False)
            },
        )
        for line, cells in rows
    ]


def _uncommented(line: str) -> str:
    """A spreadsheet pads these lines with separators, and may put them in quotation marks."""
    line = line.rstrip("\t,; \n")
    return line[2:-1].replace('""', '"') if line.startswith('"') else line[1:]


def _expanded(curie: str, prefixes: dict[str, str]) -> str:
    prefix, _, local = curie.partition(":")
    if prefix not in prefixes and _OBO_ID.fullmatch(curie):  # Files of the OBO community often take these as known.
        return f"{PREFIXES['obo']}{prefix}_{local}"
    if prefix not in prefixes and not local.startswith("//"):
        raise ValueError(f"curie_map lacks the prefix of {curie}")
    try:
        return NamedNode(prefixes[prefix] + local if prefix in prefixes else curie).value
    except ValueError as error:
        raise ValueError(f"{curie} is not a valid identifier: {error}") from error


class _Curies:
    """Gives every IRI a CURIE: under a known prefix where one fits, and otherwise under a new one."""

    def __init__(self, own: dict[str, str]) -> None:
        named = {prefix: iri for prefix, iri in own.items() if re.fullmatch(r"[A-Za-z][\w.-]*", prefix, re.ASCII)}
        self._known = {iri: prefix for prefix, iri in reversed((PREFIXES | named | BUILT_IN).items())}
        self._known |= {iri: prefix for prefix, iri in BUILT_IN.items()}
        self._new: dict[str, str] = {}
        self.used: dict[str, str] = {}

    def compress(self, iri: str) -> str:
        if obo := _OBO_ID_SPACE.match(iri):
            namespace, wish = obo[0], obo[1]
        else:
            fitting = (start for start in self._known if iri.startswith(start) and start != iri)
            namespace = max(fitting, key=len, default=iri[: max(map(iri[:-1].rfind, "#/:")) + 1])
            words = re.findall("[A-Za-z][A-Za-z0-9]*", re.sub(r"\.\w+\W$", "", namespace))
            wish = self._known.get(namespace, words[-1])
        # sssom-py drops a row whose CURIE is not ASCII. Percent-encoding would name another resource; this does not.
        if accented := _UP_TO_NON_ASCII.match(iri, len(namespace)):
            namespace = iri[: accented.end()]
        if namespace not in self._known and namespace not in self._new:
            options = chain([wish], (f"{wish}_{number}" for number in count(len(self._new) + 1)))
            self._new[namespace] = next(p for p in options if p not in self.used and p not in self._known.values())
        self.used[prefix := self._known.get(namespace) or self._new[namespace]] = namespace
        return f"{prefix}:{iri.removeprefix(namespace)}"
