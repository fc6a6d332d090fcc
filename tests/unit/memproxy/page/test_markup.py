import html
import re
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memproxy.page.markup import ago, duration, quote_in_sentence, shown
from memstore.entries import Entry, timestamp, visible


def entry(quote, sentence):
    return Entry(1, "text", "fact", "inferred", 2, "pending", quote, "", sentence, (), None, "")


@given(st.text(st.characters(exclude_characters="\r\n") | st.sampled_from("<>&\"'\u200b\ufe0f")))
def test_any_text_is_shown_whole_as_text_with_nothing_invisible(text):
    without_our_marks = re.sub('<span class="unseen">|</span>', "", shown(text))
    assert "<" not in without_our_marks
    assert html.unescape(without_our_marks) == visible(text)


@pytest.mark.parametrize(
    ("quote", "sentence", "expected"),
    [
        ("moved  to\nLEEDS", "We moved to Leeds (at last).", "We <mark>moved to Leeds</mark> (at last)."),
        ("<b> (a+", "İ say <b> (a+ &", "İ say <mark>&lt;b&gt; (a+</mark> &amp;"),
        ("a\u200bb", "a\u200bb", '<mark>a<span class="unseen">&lt;U+200B&gt;</span>b</mark>'),
        ("my bees", "", "<mark>my bees</mark>"),
        ("my bees", "Something else.", "<mark>my bees</mark>\nSomething else."),
        ("", "Only a sentence.", "Only a sentence."),
    ],
)
def test_the_quote_is_highlighted_in_its_sentence(quote, sentence, expected):
    assert quote_in_sentence(entry(quote, sentence)) == expected


def test_times_read_as_people_say_them():
    assert list(map(duration, (0.0421, 1.25, 59.7, 104))) == ["42 ms", "1.2 s", "1 min 0 s", "1 min 44 s"]
    moments = (timestamp(datetime.now(UTC) - timedelta(seconds=seconds)) for seconds in (5, 70, 7_300, 90_000))
    assert list(map(ago, moments)) == ["just now", "1 minute ago", "2 hours ago", "1 day ago"]
