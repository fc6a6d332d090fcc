import pytest
from click.testing import CliRunner

from memstore.cli import main
from memstore.store import Store


@pytest.fixture
def store(memdir):
    return Store(memdir / "memstore.db")


@pytest.fixture
def memstore():
    """Runs the command on the same file as the `store` fixture, and checks its exit code."""

    def run(*args, input=None, status=0):
        result = CliRunner().invoke(main, list(map(str, args)), input=input, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture
def stored_bytes(memdir):
    return lambda: b"".join(path.read_bytes() for path in memdir.rglob("*") if path.is_file())


@pytest.fixture
def live(store):
    """Lists the entries that may reach a model."""
    return lambda: [entry for entry in store.find() if entry.live]
