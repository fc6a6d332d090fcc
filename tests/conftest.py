import os

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# No test sees the operator's own settings or memory.
for name in list(os.environ):
    if name.startswith(("MEMPROXY_", "MEMSTORE_", "MEMCHAT_", "PROPOSE_", "HOTWORDS_", "CONTEXTDEF_", "LLAMA_")):
        del os.environ[name]
os.environ["MEMSTORE_EMBEDDING_MODEL"] = "none"


@pytest.fixture(autouse=True)
def memdir(tmp_path, monkeypatch):
    monkeypatch.setenv("MEMDIR", str(tmp_path / "memdir"))
    return tmp_path / "memdir"
