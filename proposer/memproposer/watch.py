"""Notices when text leaves a transcript during a run.

A run holds its passages in memory for hours. A forget meanwhile takes turns out of the recorded chats, and those
must not come back as proposals.
"""

import stat
from collections import Counter
from pathlib import Path

from memproposer.chunks import Chunk
from memproposer.passages import Passage
from memproposer.sentences import sentences_of
from memproposer.settings import Settings
from memproposer.transcripts.files import Transcript, read_transcript

_Stamp = tuple[int, ...] | None


class Watch:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._stamps: dict[Transcript, _Stamp] = {}
        self._digests: dict[Transcript, set[str]] = {}  # of all the sentences in a file that has changed

    def begin(self, transcript: Transcript) -> None:
        """Call this before the transcript is read."""
        self._stamps[transcript] = _stamp(transcript.path)

    def what_remains(self, chunk: Chunk) -> Chunk:
        return chunk._replace(passages=[passage for passage in chunk.passages if self._remains(passage)])

    def _remains(self, passage: Passage) -> bool:
        transcript = passage.source.transcript
        stamp = _stamp(transcript.path)
        if stamp != self._stamps[transcript]:
            self._stamps[transcript] = stamp
            self._digests[transcript] = self._read_again(transcript)
        if transcript not in self._digests:
            return True
        own_marks = [mark for mark in passage.marks if mark.key == passage.source.key]
        return all(mark.digest in self._digests[transcript] for mark in own_marks)

    def _read_again(self, transcript: Transcript) -> set[str]:
        digests: set[str] = set()
        for conversation in read_transcript(transcript, self._settings.markers, lambda name, cause: None):
            for turn in conversation.own_turns:
                sentences = sentences_of(turn.text, self._settings.chunk_chars, Counter())
                digests.update(sentence.digest for sentence in sentences)
        return digests


def _stamp(path: Path) -> _Stamp:
    try:
        status = path.stat()
    except OSError:
        return None
    if not stat.S_ISREG(status.st_mode):
        return ()  # a pipe cannot be read again
    return status.st_ino, status.st_size, status.st_mtime_ns
