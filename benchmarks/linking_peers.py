"""Runs one peer for `linking_speed.py`, in the peers' own environment, and prints its terms a second."""

import json
import sys
import time
from pathlib import Path

WARM_UP = 20


def entities(folder):
    with (folder / "names.jsonl").open(encoding="utf-8") as file:
        yield from map(json.loads, file)


def prepare(folder):
    """Gilda starts from its own resource file, which is made beforehand, as our knowledge base is."""
    from gilda import Term
    from gilda.process import normalize
    from gilda.term import dump_terms

    terms = (
        Term(normalize(name), name, "dbpedia", iri, names[0], "synonym" if at else "name", "dbpedia")
        for iri, names in entities(folder)
        for at, name in enumerate(names)
        if normalize(name).strip()
    )
    dump_terms(terms, folder / "gilda.tsv.gz")
    return lambda terms: None


def gilda(folder):
    from gilda import Grounder

    grounder = Grounder(folder / "gilda.tsv.gz")
    return lambda terms: [grounder.ground(term) for term in terms]


def text2term(folder):
    from text2term.term import OntologyTerm
    from text2term.tfidf_mapper import TFIDFMapper

    mapper = TFIDFMapper({iri: OntologyTerm(iri, names[:1], synonyms=names[1:]) for iri, names in entities(folder)})
    return lambda terms: mapper.map(terms, terms, max_mappings=3, min_score=0.3)


def sentence_transformers(folder):
    """Its start and the model's loading are not timed."""
    from sentence_transformers import SentenceTransformer, util

    model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
    names = [name for _, own in entities(folder) for name in own]
    return lambda terms: util.semantic_search(*(model.encode(t, convert_to_tensor=True) for t in (terms, names)))


def main(peer, folder, file):
    link = {each.__name__: each for each in (prepare, gilda, text2term, sentence_transformers)}[peer](Path(folder))
    terms = (Path(folder) / file).read_text(encoding="utf-8").splitlines()
    if peer == "gilda":  # text2term keeps nothing between calls, so it has nothing to warm.
        link(terms[:WARM_UP])
    started = time.perf_counter()
    link(terms[WARM_UP:])
    print(len(terms[WARM_UP:]) / (time.perf_counter() - started))


if __name__ == "__main__":
    main(*sys.argv[1:])
