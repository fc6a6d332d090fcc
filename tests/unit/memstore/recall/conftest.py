import re
import threading
import zlib

import numpy as np
import pytest

from memcommon.embedder import Encoded, unit
from memstore.entries import Draft
from memstore.recall import indexes
from memstore.recall.recaller import Recaller


class FakeEmbedder:
    """A random vector for each word. It notes what it encodes, and can be held up at texts that begin with "Held"."""

    name = "fake"
    dimensions = 256
    is_multilingual = False
    known_words = None

    def __init__(self):
        self.dictionary = {}
        self.encoded = []
        self.is_holding = threading.Event()
        self.go_on = threading.Event()

    def token_ids(self, text):
        return [zlib.crc32(word.encode()) for word in re.findall(r"\w+", text.lower())] or [0]

    def encode(self, text):
        self.encoded.append(text)
        if text.startswith("Held") and threading.current_thread().name == "recall-index":
            self.is_holding.set()
            assert self.go_on.wait(30)
        ids = self.token_ids(text)
        tokens = np.array([np.random.default_rng(seed).standard_normal(self.dimensions, np.float32) for seed in ids])
        return Encoded(unit(tokens.mean(axis=0)), ids, tokens)


@pytest.fixture
def embedder(monkeypatch):
    """Stands in for any model but `none`."""
    fake = FakeEmbedder()
    monkeypatch.setattr(indexes, "find_model", lambda name: name)
    monkeypatch.setattr(indexes, "Embedder", lambda files: fake)
    yield fake
    fake.go_on.set()


@pytest.fixture
def open_recaller(store):
    opened = []

    def make(model="none"):
        opened.append(Recaller(store, model))
        return opened[-1]

    yield make
    for recaller in opened:
        recaller.close()


@pytest.fixture(params=["none", "fake"])
def recaller(request, embedder, open_recaller):
    return open_recaller(request.param)


@pytest.fixture
def add(store):
    return lambda text, **fields: store.add(Draft(text, **fields)).entry


@pytest.fixture
def recalled():
    def texts(recaller, question, *, standing=(), budget=400, previous=""):
        matches = recaller.recall(question, previous=previous, standing=standing, budget=budget)
        return [match.entry.text for match in matches]

    return texts


@pytest.fixture
def vector_ids(store):
    def read():
        with store.database.reading() as db:
            return [row[0] for row in db.execute("SELECT entry_id FROM vectors ORDER BY 1")]

    return read
