import os

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

OUR_VARIABLES = ("MEMPROXY_", "MEMSTORE_", "MEMCHAT_", "PROPOSE_", "HOTWORDS_", "CONTEXTDEF_", "LLAMA_")


@pytest.fixture(autouse=True)
def memdir(tmp_path, monkeypatch):
    """No test sees the operator's own memory or settings."""
    for name in [name for name in os.environ if name.startswith(OUR_VARIABLES)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("MEMDIR", str(tmp_path / "memdir"))
    monkeypatch.setenv("MEMSTORE_EMBEDDING_MODEL", "none")
    return tmp_path / "memdir"
