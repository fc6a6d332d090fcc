"""The real mem0ai package, in an environment of its own, with the same embedding model and no language model.

Run as a program in that environment, it reads jobs on stdin and prints what mem0 finds for each question.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from types import SimpleNamespace

MEM0 = "mem0ai==2.2.1"


def ask_mem0(jobs):
    """For each job's questions: the texts found, best first, and the seconds taken."""
    from importlib.metadata import version

    from memcommon.embedding_model import DEFAULT_MODEL, find_model
    from tests.support.cache import REPO, cached

    def install(path):
        for_our_embedder = [f"{name}=={version(name)}" for name in ("click", "onnxruntime", "tokenizers")]
        subprocess.run([sys.executable, "-m", "venv", "--clear", path], check=True)
        subprocess.run([path / "bin/pip", "install", "--quiet", MEM0, *for_our_embedder], check=True, stdout=sys.stderr)
        (path / "installed").touch()

    python = cached(MEM0.replace("==", "-"), install, finished="installed") / "bin/python"
    with tempfile.TemporaryDirectory() as home:
        variables = {"MEM0_TELEMETRY": "False", "MEM0_DIR": home, "PYTHONPATH": str(REPO / "proxy")}
        command = [python, "-P", __file__, *find_model(DEFAULT_MODEL)]
        output = subprocess.check_output(command, input=json.dumps(jobs), text=True, env=os.environ | variables)
    return json.loads(output)


def run_job(job, embedder):
    from mem0 import Memory

    with tempfile.TemporaryDirectory() as folder:
        never_called = {"provider": "openai", "config": {"api_key": "unused"}}
        vectors = {"provider": "qdrant", "config": {"path": folder, "embedding_model_dims": embedder.dimensions}}
        memory = Memory.from_config(
            {"llm": never_called, "embedder": never_called, "vector_store": vectors, "history_db_path": ":memory:"}
        )
        memory.embedding_model = SimpleNamespace(embed=lambda text, *_: embedder.encode(text).vector.tolist())
        for text in job["facts"]:
            memory.add(text, user_id="operator", infer=False)
        for question in job["questions"]:
            start = time.perf_counter()
            found = memory.search(question, filters={"user_id": "operator"})["results"]
            yield [result["memory"] for result in found], time.perf_counter() - start


if __name__ == "__main__":
    from pathlib import Path

    from memcommon.embedder import Embedder
    from memcommon.embedding_model import ModelFiles

    shared = Embedder(ModelFiles(*map(Path, sys.argv[1:])))
    json.dump([list(run_job(job, shared)) for job in json.load(sys.stdin)], sys.stdout)
