"""Format 1 kept lists, batches and reviews in the store's named graphs, and uploads in a folder."""

import json
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from pyoxigraph import NamedNode, RdfFormat, Triple, serialize
from xxhash import xxh3_128_hexdigest

from denota.io.files import own_entries
from denota.kg.embeddings import text_key
from denota.kg.iris import DN, OURS, as_iri
from denota.kg.saved import database
from denota.kg.saved.collections import KINDS, UNKNOWN, Collection, Kind, Row, as_result
from denota.kg.saved.items import Item, tag_items, tag_key, term_items, with_its_row
from denota.kg.saved.merging import Packed, merge
from denota.kg.saved.projection import GRAPHS
from denota.kg.saved.reviews import Decision, Review
from denota.kg.saved.statements import item_iri, review_iri
from denota.kg.store.generations import Generation, switch_lock
from denota.kg.store.graphs import graph_triples, user_graphs
from denota.kg.store.manifest import FORMAT, Manifest

type Graphs = Mapping[NamedNode, Iterable[Triple]]
_SERVICES = ("lookup", "babelfy")  # Their entities need not be in the knowledge base.


def migrate(folder: Path, uploads: Path) -> None:
    """Replacing the manifest is the commit. Until then the folder is as it was, and a new attempt starts afresh."""
    with switch_lock(folder):
        generation = Generation(folder)
        if generation.manifest.format < FORMAT:
            packed = list(
                unpacked({graph: graph_triples(generation.store, graph) for graph in user_graphs(generation.store)})
            )
            for each in packed:
                for file in (
                    (uploads / text_key(each.collection.name)).glob("*") if each.collection.kind == "list" else ()
                ):
                    each.collection, each.attachments["upload"] = (
                        replace(each.collection, upload=file.name),
                        file.read_bytes(),
                    )
            database.create(folder)
            merge(folder, packed)
            replace(generation.manifest, format=FORMAT).write(folder)
        if Manifest.read(folder).format == FORMAT:
            for upload in own_entries(folder / "uploads", "[0-9a-f]{32}"):
                shutil.rmtree(upload, ignore_errors=True)


def unpacked(graphs: Graphs) -> Iterator[Packed]:
    by_name: dict[tuple[Kind, str], dict[str, list[Triple]]] = defaultdict(dict)
    for graph, triples in graphs.items():
        role, _, name = graph.value.removeprefix(OURS).partition(":")
        for kind in (kind for kind in KINDS if role in GRAPHS[kind]):
            by_name[kind, unquote(name)][role] = list(triples)
    for (kind, name), parts in by_name.items():
        results, reviews, *attached = (parts.get(role, []) for role in GRAPHS[kind])
        rows = _rows(kind, name, results)
        attachments = {
            role: serialize(some, format=RdfFormat.N_TRIPLES) or b""
            for role, some in zip(GRAPHS[kind][2:], attached, strict=True)
        }
        collection = Collection(kind, name, is_saved=bool(rows), target=UNKNOWN if "facts" in parts else None)
        yield Packed(collection, rows, list(_decisions(collection, reviews, rows)), attachments)


def _rows(kind: Kind, name: str, triples: Iterable[Triple]) -> list[Row]:
    stated = [values for values in _by_subject(triples).values() if values[DN.record]]
    results: list[Any] = [as_result(v[DN.record][0]) for v in sorted(stated, key=lambda v: int(v[DN.position][0]))]
    if kind == "list":
        items = term_items(name, [link.input for link in results])
        results = list(map(with_its_row, results, items, strict=True))
    else:  # Its reviews knew an unreadable picture only by its text.
        pairs = zip(tag_items(results), results, strict=True)
        items = [item._replace(key=tag_key([tag.text, tag.picture])) for item, tag in pairs]
    return [
        Row(position, item, result, None if getattr(result, "method", "") in _SERVICES else result.iri)
        for position, (item, result) in enumerate(zip(items, results, strict=True), 1)
    ]


def _decisions(collection: Collection, triples: Iterable[Triple], rows: list[Row]) -> Iterator[Decision]:
    by_key, start = {row.item.key: row for row in rows}, len(item_iri(collection.kind, collection.name).value) + 1
    # Format 1 had no decision on one of several twins, but a store that is being salvaged may.
    twins = {review_iri(collection.kind, collection.name, row.item): row for row in rows if row.item.has_twins}
    for node, values in _by_subject(triples).items():
        key, accepted = values[DN.about][0][start:], next((as_iri(iri) or iri for iri in values[DN.accepted]), None)
        relation: Any = next(
            (r for r in values[DN.relation] if r in ("same", "broader")), "related" if accepted else "same"
        )
        review = Review(accepted, relation, frozenset(values[DN.rejected]), bool(values[DN.unlinkable]))
        text, row = unquote(key.partition(":")[0]), by_key.get(key)
        item = Item(key, "", "", source=text) if as_iri(text) else Item(key, "", text)
        if node in twins:
            row, item, key = twins[node], twins[node].item, node.value
        elif row:
            item = row.item._replace(variant="", cells=(), has_twins=False)
        yield Decision(
            xxh3_128_hexdigest(json.dumps([key, review.to_dict()]).encode()),  # The same in every dump that has it.
            item,
            review,
            author="".join(values[DN.author][:1]),
            overruled=row.result.iri if row and row.result.iri != accepted else None,
            label=None if row and getattr(row.result, "method", "") in _SERVICES else "",
        )


def _by_subject(triples: Iterable[Any]) -> dict[Any, dict[NamedNode, list[str]]]:
    found: dict[Any, dict[NamedNode, list[str]]] = defaultdict(lambda: defaultdict(list))
    for subject, predicate, value in triples:
        found[subject][predicate].append(value.value)
    return found
