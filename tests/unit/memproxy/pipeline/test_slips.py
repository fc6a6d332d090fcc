import pytest

from memproxy.pipeline.slips import why_not_a_fact


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        *[(text, "points to") for text in ("that", "This letter.", "all of this, please", "the above", "see attached")],
        ("what I just told you", "points to"),
        ("this whole email for later", "points to"),
        ("the office is shut on Monday.\r\n\r\nBring your badge", "pasted"),
        ("the office is shut on Monday.\nKind regards\nPat", "pasted"),
        ("the office is shut on Monday. Thanks, Pat", "pasted"),
        ("the office is shut.\nBring your badge.\nParking is free.", "pasted"),
        ("The office is shut. Bring your badge. Parking is free. Lunch is at noon.", "pasted"),
        ("where did we put the key?", "question"),
    ],
)
def test_a_slip_is_refused_with_its_reason(text, reason):
    assert reason in why_not_a_fact(text)


@pytest.mark.parametrize(
    "text",
    [
        "vegan",
        "this laptop runs Debian",
        "this is Andrew",
        "I keep bees. They live behind the shed.",
        "Dr. Rao, Mr. J. R. Smith and Mrs. Li of St. Albans are my neighbours",
        "my children:\n- Ann\n- Bob\n- Cy",
        "I sign my letters with kind regards, never with love",
        "我对花生过敏。",
    ],
)
def test_a_fact_may_be_saved(text):
    assert why_not_a_fact(text) is None
