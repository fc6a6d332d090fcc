"""The embedding model's reading of one question. It takes one encoding as a rule, and three at most."""

from collections.abc import Sequence

import numpy as np

from memcommon.embedder import Floats, unit
from memstore.entries import Entry
from memstore.recall.intent import personal_direction
from memstore.recall.query import Query
from memstore.recall.vectors import VectorIndex

_FILLER_WEIGHT = 1.0
_COSINE_WITH_OWN_SIGNS = 0.8  # of a vector, on average


class Reading:
    def __init__(self, index: VectorIndex, query: Query) -> None:
        self._index = index
        embedder = index.embedder
        encoded = [embedder.encode(part.text) for part in query.parts]
        vectors = []
        for part, own in zip(query.parts, encoded, strict=True):
            # What looked like a typo may be a rare word, so the vector is midway between the two spellings.
            as_typed = own if part.typed == part.text else embedder.encode(part.typed)
            vectors.append(part.weight * unit(own.vector + as_typed.vector))
        self.vector = unit(np.sum(vectors, axis=0))
        self.personal = float(self.vector @ personal_direction(embedder))

        tokens = np.concatenate([own.tokens for own in encoded])
        weight_of = {token: term.weight for term in query.terms for token in embedder.token_ids(term.word)}
        word_weights = [weight_of.get(token, _FILLER_WEIGHT) for own in encoded for token in own.token_ids]
        weights = np.linalg.norm(tokens, axis=1) * word_weights
        self._tokens = unit(tokens)
        self._token_shares = weights / max(weights.sum(), 1e-9)

    def alignments(self, entries: Sequence[Entry]) -> Floats:
        """For each entry, how well each token of the question finds its like among the entry's tokens."""
        scale = _COSINE_WITH_OWN_SIGNS * np.sqrt(len(self.vector))
        sums = self._tokens.sum(axis=1)
        likeness = [
            # This is the product with signs of +1 and -1, from bits of 1 and 0.
            (2 * (bits.astype(np.float32) @ self._tokens.T) - sums).max(axis=0, initial=0)
            for bits in self._index.token_signs(entries)
        ]
        return np.asarray(np.array(likeness) @ self._token_shares / scale, np.float32)
