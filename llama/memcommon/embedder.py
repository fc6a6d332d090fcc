"""Turns text into vectors, with a sentence-transformers model on onnxruntime."""

import hashlib
import os
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memcommon.embedding_model import ModelFiles

Floats = NDArray[np.float32]

_MAX_TOKENS = 128
_LARGEST_ENGLISH_VOCABULARY = 100_000  # English models have about 30,000 tokens, multilingual ones 120,000 or more
_VECTOR_FORMAT = 2  # raise it when the pooling here or the packing in vectors.py changes


class Encoded(NamedTuple):
    vector: Floats  # of the whole text, with length 1
    token_ids: list[int]
    tokens: Floats  # a row for each token


class Embedder:
    def __init__(self, files: ModelFiles) -> None:
        # Without this, importing onnxruntime starts an uploader that reports to its makers.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        import tokenizers

        tokenizer = tokenizers.Tokenizer.from_file(str(files.tokenizer))
        tokenizer.padding = None
        tokenizer.truncation = tokenizers.Truncation(max_length=_MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        self.is_multilingual = len(self._tokenizer.get_vocab()) > _LARGEST_ENGLISH_VOCABULARY

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # the language model needs the cores
        self._session = onnxruntime.InferenceSession(files.weights, options, providers=["CPUExecutionProvider"])
        self._input_names = [given.name for given in self._session.get_inputs()]
        self.dimensions = len(self.encode("a trial").vector)
        # Named by content, so that a model's folder and its hub name share their stored vectors.
        with files.weights.open("rb") as weights:
            self.name = f"{_VECTOR_FORMAT}:{hashlib.file_digest(weights, 'sha256').hexdigest()[:16]}"

    def encode(self, text: str) -> Encoded:
        """Encode one text. In a batch, a quantised model's result depends on the other texts."""
        token_ids = self._tokenizer.encode(text).ids
        ids = np.array([token_ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        tokens = self._session.run(None, {name: inputs[name] for name in self._input_names})[0][0]
        return Encoded(unit(tokens.mean(axis=0)), token_ids[1:-1], tokens[1:-1])

    def token_ids(self, word: str) -> list[int]:
        return list(self._tokenizer.encode(word, add_special_tokens=False).ids)

    @cached_property
    def known_words(self) -> frozenset[str]:
        return frozenset(word for words in self.dictionary.values() for word in words)

    @cached_property
    def dictionary(self) -> dict[str, list[str]]:
        """The whole words that the tokenizer knows, by first letter, commonest first."""
        vocabulary = self._tokenizer.get_vocab()
        by_letter: dict[str, list[str]] = {}
        for word in sorted(filter(str.isalpha, vocabulary), key=vocabulary.__getitem__):
            by_letter.setdefault(word[0], []).append(word)
        return by_letter


def unit(vectors: Floats) -> Floats:
    lengths = np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return np.asarray(vectors / lengths, np.float32)
