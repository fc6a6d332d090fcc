import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memproxy.stages.control import parse_control
from memproxy.stages.options import BUNDLED

PROGRAMS = ["a.py", "b.sh", "my stage.py", "café.py"]
OVERRIDES = st.fixed_dictionaries(
    {"order": st.integers(-999, 999)},
    optional={"enabled": st.booleans(), "timeout": st.integers(1, 9999).map(lambda tenths: tenths / 10)},
)


@given(
    wanted=st.dictionaries(st.sampled_from(PROGRAMS), OVERRIDES),
    gap=st.sampled_from([" ", "\t", "   ", ", ", "\u00a0"]),
    equals=st.sampled_from(["=", " = "]),
    end=st.sampled_from(["\n", "\r\n", "\n\n", " # a.py enabled=no\n"]),
)
def test_settings_are_read_however_they_are_spaced(wanted, gap, equals, end):
    lines = (
        gap.join([name, *(f"{key}{equals}{value}" for key, value in each.items())]) for name, each in wanted.items()
    )
    assert parse_control(end.join(lines), PROGRAMS) == (wanted, [])


def test_later_lines_win_key_by_key():
    overrides, _ = parse_control('a.py enabled=no order=1\n"a.py": Enabled=YES timeout=30s', PROGRAMS)
    assert overrides == {"a.py": {"enabled": True, "order": 1, "timeout": 30}}


@pytest.mark.parametrize(
    ("setting", "advice"),
    [
        ("enabled=perhaps", "yes or no"),
        ("order=1.5", "whole number"),
        *((f"timeout={value}", "above zero") for value in ("0", "-1", "nan", "inf", "2,5", "2m", "")),
        ("hook=after-reply", "only the program itself"),
        ("disabled", "enabled=yes|no"),
    ],
)
def test_a_bad_setting_is_named_and_the_rest_applies(setting, advice):
    overrides, [problem] = parse_control(f"\na.py {setting} enabled=no", PROGRAMS)
    assert overrides == {"a.py": {"enabled": False}}
    assert problem.startswith(f"line 2: cannot read {setting!r}")
    assert advice in problem


def test_lines_that_name_no_program_are_reported():
    assert parse_control("gone.py order=1\nenabled=no", PROGRAMS)[1] == [
        "line 1: gone.py is not in the stages folder",
        "line 2: cannot read 'enabled=no': start with a file name that ends in .py or .sh",
    ]


@given(st.lists(st.sampled_from(["a.py ", "order=", "timeout=", "enabled=", "\n", "1"]) | st.text(max_size=5)))
def test_no_noise_spoils_a_good_line(pieces):
    assert parse_control("".join(pieces) + "\nb.sh order=7", PROGRAMS)[0]["b.sh"] == {"order": 7}


def test_the_example_does_nothing_until_its_lines_are_uncommented():
    example, bundled = (
        (BUNDLED / "stages.control.example").read_text(),
        [path.name for path in BUNDLED.glob("*_stage.py")],
    )
    assert parse_control(example, bundled) == ({}, [])
    overrides, problems = parse_control(re.sub(r"(?m)^#(?=\w)", "", example), bundled)
    assert (sorted(overrides), problems) == (sorted(bundled), [])
