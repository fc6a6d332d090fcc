"""Programs from conda-forge, kept in the test cache."""

import shutil
import subprocess

from tests.support.cache import cached

CONDA = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)


def conda_prefix(name, package, program):
    """The environment `name`, which holds `package` and thereby the file `program`."""

    def create(prefix):
        if not CONDA:
            raise RuntimeError(f"installing {package} needs micromamba, mamba or conda: see docs/testing.md")
        subprocess.run([CONDA, "create", "-qy", "-p", prefix, "-c", "conda-forge", package], check=True)

    return cached(name, create, finished=program)


def llama_prefix():
    return conda_prefix("llama", "llama.cpp=9222=cpu*", "bin/llama-server")
