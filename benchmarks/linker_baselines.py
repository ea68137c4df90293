"""The plainest linkers: the entity with the nearest name, by TF-IDF of trigrams or by the stock sentence encoder."""

import numpy as np

from denota.encoders.models import text_encoder
from denota.io.progress import batches, progress
from denota.kg.indexes.spelling import Worded, rarities, unit_rows
from denota.linking.terms.mentions import read_phrase
from denota.text import in_language


class NearestName:
    def __init__(self, snapshot, work):
        catalog = snapshot.catalog
        self.snapshot, self.file = snapshot, work / f"{snapshot.folder.name}-names.npy"
        self.names = [catalog.names[row] for row in range(catalog.name_offsets[-1])]
        trigrams = Worded(self.names).trigrams()
        self.weights = rarities(trigrams)
        self.postings = unit_rows(trigrams, self.weights).T.tocsr()

    def by_tfidf(self, terms):
        queries = unit_rows(Worded(_texts(terms)).trigrams(), self.weights)
        return self._iris(
            [(queries[at : at + 32] @ self.postings).toarray().argmax(1) for at in range(0, len(terms), 32)]
        )

    def by_encoder(self, terms):
        """For another language, the multilingual encoder searches the names that `auto` searches."""
        if not in_language(terms[0].language, self.snapshot.settings.language):
            index = self.snapshot.name_vectors(foreign=True)
            return self._iris([index.rows[found] for found in index.nearest(index.encode(_texts(terms)), 1)])
        encode = text_encoder(self.snapshot.settings.text_model).encode
        if not self.file.exists():
            parts = batches(progress("Encoding names", "names", items=self.names), 10_000)
            np.save(self.file, np.concatenate([encode(part).astype(np.float16) for part in parts]))
        names, queries = np.load(self.file, mmap_mode="r"), encode(_texts(terms))
        highest, rows = np.full(len(terms), -2.0), np.zeros(len(terms), int)
        for at in range(0, len(names), 50_000):
            cosines = queries @ names[at : at + 50_000].astype(np.float32).T
            rows, highest = (
                np.where(cosines.max(1) > highest, at + cosines.argmax(1), rows),
                np.maximum(highest, cosines.max(1)),
            )
        return self._iris([rows])

    def _iris(self, rows):
        return [self.snapshot.catalog.iris[entity] for entity in self.snapshot.catalog.owners(np.concatenate(rows))]


def _texts(terms):
    return [" ".join(read_phrase(term.text)[:2]).strip() for term in terms]
