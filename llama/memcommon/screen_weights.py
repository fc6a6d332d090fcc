"""Learns the screen's weights from the model-labelled sentences in screen_examples/.

`python -m memcommon.screen_weights` writes screen_weights.json again, for the default embedding model.
"""

import json
import math
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from memcommon.embedder import Embedder, Floats, unit
from memcommon.embedding_model import DEFAULT_MODEL, find_model

WEIGHTS_FILE = Path(__file__).with_suffix(".json")
FIRST_PERSON = re.compile(r"\b(?:I|i(?= [a-z]{2}|['’])|(?i:im|ive|me|my|we|our))\b")

_EXAMPLES = Path(__file__).with_name("screen_examples")
_PRONOUNS = "i im me my we our"
_POSSESSIVE = re.compile(r"\b(?:my|our)\b", re.IGNORECASE)
_TASTE = re.compile(r"\b(?:prefer\w*|dislike|aversion|avoid|hate|love|enjoy|refuse|favou?rite)\b", re.IGNORECASE)
_CODE = re.compile(r"[=_{}<>\[\]\\|`]|\w\(|;$")
_SUBJECT = re.compile(r"^(?:I'm|I am|I've|I|My|We|Our) ")
_WORD = re.compile(r"[^\W\d_]+")
_FACT_RIDGE = 6.0
_FOREIGN_RIDGE = 2.0


class Weights(NamedTuple):
    """Each scores a sentence's features: about 1 for yes, and about -1 for no."""

    fact: Floats
    foreign: Floats


class Features:
    """This turns a sentence into the numbers that the weights apply to."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._pronoun_ids = embedder.token_ids(_PRONOUNS)

    def of(self, sentence: str) -> Floats:
        encoded = self._embedder.encode(sentence)
        # The sentence's vector tells its topic. A pronoun's own vector tells "I have asthma" from "I have a list".
        pronouns = encoded.tokens[np.isin(encoded.token_ids, self._pronoun_ids)].sum(axis=0)
        opening = encoded.tokens[:1].sum(axis=0)
        signs = np.array(self._signs(sentence))
        parts = [encoded.vector, 0.6 * unit(pronouns), 0.5 * unit(opening), 0.4 * signs]
        return np.concatenate(parts, dtype=np.float32)

    def _signs(self, sentence: str) -> list[float]:
        words = _WORD.findall(sentence)
        is_personal = bool(FIRST_PERSON.search(sentence))
        length = math.log1p(len(words)) - 2
        return [
            1,
            is_personal,
            bool(_POSSESSIVE.search(sentence)),
            2 * bool(is_personal and _TASTE.search(sentence)),
            bool(_CODE.search(sentence)),
            sentence.endswith("?"),
            sentence.endswith(":"),
            len(words) < 3,
            length * is_personal,
            length * (not is_personal),
        ]


def weights_for(embedder: Embedder) -> Weights:
    """The default model's weights are stored. Those of another take a few seconds to learn."""
    stored = json.loads(WEIGHTS_FILE.read_bytes())
    if stored["embedder"] != embedder.name:
        return learn(embedder)
    return Weights(*(np.array(stored[name], np.float32) for name in Weights._fields))


def learn(embedder: Embedder) -> Weights:
    features = Features(embedder)

    def rows(name: str) -> Floats:
        sentences = examples(name)
        sentences += map(_as_jotted, sentences[::2])
        return np.array([features.of(sentence) for sentence in sentences])

    facts, other, foreign = rows("facts"), rows("other"), rows("foreign")
    return Weights(
        fact=_ridge(facts, other, _FACT_RIDGE), foreign=_ridge(foreign, np.vstack([facts, other]), _FOREIGN_RIDGE)
    )


def examples(name: str) -> list[str]:
    """The file's first line says what it holds."""
    return (_EXAMPLES / f"{name}.txt").read_text(encoding="utf-8").splitlines()[1:]


def _as_jotted(sentence: str) -> str:
    """In haste, people leave out the subject and the last mark: "allergic to nuts"."""
    return _SUBJECT.sub("", sentence).rstrip(".?!")


def _ridge(yes: Floats, no: Floats, strength: float) -> Floats:
    rows = np.vstack([yes, no]).astype(np.float64)
    labels = np.concatenate([np.ones(len(yes)), -np.ones(len(no))])
    penalty = strength * np.eye(rows.shape[1])
    return np.linalg.solve(rows.T @ rows + penalty, rows.T @ labels).astype(np.float32)


def main() -> None:
    embedder = Embedder(find_model(DEFAULT_MODEL))
    stored: dict[str, object] = {"embedder": embedder.name}
    for name, weights in learn(embedder)._asdict().items():
        stored[name] = [round(float(weight), 4) for weight in weights]
    WEIGHTS_FILE.write_text(json.dumps(stored) + "\n")


if __name__ == "__main__":
    main()
