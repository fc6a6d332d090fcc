import pytest


@pytest.fixture
def db(memdir):
    return memdir / "hotwords.db"
