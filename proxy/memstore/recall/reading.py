"""The embedding model's reading of one question."""

import numpy as np

from memcommon.embedder import Floats, unit
from memstore.recall.intent import personal_direction
from memstore.recall.query import Query
from memstore.recall.vectors import Ids, VectorIndex

_FILLER_WEIGHT = 1.0


class Reading:
    def __init__(self, index: VectorIndex, query: Query) -> None:
        self._index = index
        encode = index.embedder.encode
        encoded = [encode(part.text) for part in query.parts]
        # What looked like a typo may be a rare word, so the text as typed keeps half of the say.
        vectors = [
            part.weight * unit(own.vector + (encode(part.typed) if part.typed != part.text else own).vector)
            for part, own in zip(query.parts, encoded, strict=True)
        ]
        self._vector = unit(np.sum(vectors, axis=0))
        self.personal = float(self._vector @ personal_direction(index.embedder))

        tokens = np.concatenate([own.tokens for own in encoded])
        weight_of = {token: term.weight for term in query.terms for token in index.embedder.token_ids(term.word)}
        weights = [weight_of.get(token, _FILLER_WEIGHT) for own in encoded for token in own.token_ids]
        self._tokens = unit(tokens)
        self._token_weights = np.linalg.norm(tokens, axis=1) * weights

    def cosines(self) -> tuple[Ids, Floats]:
        return self._index.cosines(self._vector)

    def compare(self, texts: list[str]) -> tuple[Floats, Floats]:
        """Each text's cosine, and its alignment: how well each token of the question finds its like in the text."""
        encoded = [self._index.embedder.encode(text) for text in texts]
        likeness = np.array([(self._tokens @ unit(own.tokens).T).max(axis=1, initial=0) for own in encoded])
        alignments = likeness @ self._token_weights / max(self._token_weights.sum(), 1e-9)
        return np.array([own.vector @ self._vector for own in encoded]), alignments
