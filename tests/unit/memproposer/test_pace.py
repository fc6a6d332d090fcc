import pytest

from memcommon.client import Timings
from memproposer.pace import Meter, Work, duration


def test_the_first_answer_sets_the_speed_but_not_the_tokens_per_character():
    meter = Meter()
    assert meter.pace is None
    meter.add(Work(25, 0, 100), Timings(0, 250, 125_000, 10, 20_000))
    meter.add(Work(25, 0, 100), Timings(200, 50, 25_000, 20, 40_000))
    assert meter.pace == (0.5, 2, 0.15)
    assert meter.corrected(Work(250)) == Work(500)
    assert meter.pace.seconds(Work(500, 0, 1000)) == pytest.approx(550)


def test_a_prompt_that_the_server_still_had_does_not_inflate_the_forecast():
    meter = Meter()
    meter.add(Work(500, 0, 2000), Timings(640, 1, 500, 50, 50_000))
    assert meter.pace.seconds(Work(500, 0, 2000)) == pytest.approx(300)


def test_a_server_without_figures_gives_no_pace():
    meter = Meter()
    meter.add(Work(25, 0, 100), Timings())
    assert meter.pace is None


@pytest.mark.parametrize(
    ("seconds", "words"), [(4.4, "4 s"), (600, "10 min"), (3599, "1 h 0 min"), (9000, "2 h 30 min")]
)
def test_duration(seconds, words):
    assert duration(seconds) == words
