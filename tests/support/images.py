"""The project's images, built for the tests. `python -m tests.support.images` builds them and shows the output.

They stand on the official base images or, on a machine that cannot pull any, on stand-ins made here.
"""

import functools
import hashlib
import os
import shutil
import ssl
import subprocess
import tempfile
from pathlib import Path

import yaml
from filelock import FileLock

from tests.support.cache import CACHE, REPO
from tests.support.conda import CONDA, conda_prefix, llama_prefix

STAND_INS = {"DEBIAN_IMAGE": "qwen-memstore-stand-in-debian:1", "LLAMA_IMAGE": "qwen-memstore-stand-in-llama:1"}

# Each checkout has its own tags, so that two can be tested at once.
_TAG = hashlib.sha256(bytes(REPO)).hexdigest()[:8]
IMAGES = {name: f"qwen-memstore-test-{name}:{_TAG}" for name in ("llama", "proxy", "proposer")}

_APT_KEEPS_NOTHING = """
Dir::Cache::pkgcache "";
Dir::Cache::srcpkgcache "";
DPkg::Post-Invoke { "rm -f /var/cache/apt/archives/*.deb"; };
"""
_LLAMA_DOCKERFILE = """
FROM {DEBIAN_IMAGE}
RUN apt-get update && apt-get install --yes --no-install-recommends curl && rm -rf /var/lib/apt/lists/*
COPY llama /opt/llama
RUN mkdir /app && ln -s /opt/llama/bin/llama-server /app/llama-server
WORKDIR /app
ENTRYPOINT ["/app/llama-server"]
"""


def run(*command, **options):
    """A command's output. If it fails, the error holds all that it printed."""
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, **options)
    if done.returncode:
        raise RuntimeError(f"{' '.join(done.args)} exited with {done.returncode}:\n{done.stdout}\n{done.stderr}")
    return done.stdout


def succeeds(*command):
    return bool(shutil.which(command[0])) and subprocess.run(command, capture_output=True).returncode == 0


@functools.cache
def compose_command():
    if succeeds("docker", "compose", "version"):
        return ["docker", "compose"]
    return [str(conda_prefix("compose", "docker-compose=5", "bin/docker-compose") / "bin/docker-compose")]


def uses_stand_ins():
    """TEST_IMAGES chooses. By default, stand-ins are used wherever they can be made."""
    possible = os.geteuid() == 0 and CONDA and shutil.which("debootstrap")
    choice = os.environ.get("TEST_IMAGES") or ("stand-in" if possible else "official")
    return {"stand-in": True, "official": False}[choice]


def build_settings():
    """What a service's `build` needs on this machine."""
    return {"args": STAND_INS, "network": "host"} if uses_stand_ins() else {}


@functools.cache
def build_images():
    """Build IMAGES from this checkout, through compose.yaml."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(CACHE / "images.lock"), tempfile.TemporaryDirectory() as folder:
        if uses_stand_ins():
            _make_unless_present(STAND_INS["DEBIAN_IMAGE"], _make_debian)
            _make_unless_present(STAND_INS["LLAMA_IMAGE"], _make_llama)
        builders = {"llama-05b": "llama", "memstore": "proxy", "proposer": "proposer"}
        services = {name: {"image": IMAGES[image], "build": build_settings()} for name, image in builders.items()}
        override = Path(folder, "override.yaml")
        override.write_text(yaml.safe_dump({"services": services}))
        files = ["--env-file", os.devnull, "-f", REPO / "compose.yaml", "-f", override]
        # One at a time, so that the proposer finds the layers that it shares with the proxy.
        return "".join(run(*compose_command(), "-p", "qwen-memstore-test", *files, "build", name) for name in builders)


def _make_unless_present(image, make):
    if not succeeds("docker", "image", "inspect", image):
        with tempfile.TemporaryDirectory() as folder:
            make(image, Path(folder))


def _make_debian(image, folder):
    """Like debian:trixie-slim, but builds on it trust this machine's certificates and use its hub settings."""
    root = folder / "root"
    run("debootstrap", "--variant=minbase", "trixie", root)
    shutil.copyfile(ssl.get_default_verify_paths().cafile, root / "etc/host-ca.crt")
    (root / "etc/apt/apt.conf.d/no-cache").write_text(_APT_KEEPS_NOTHING)
    settings = dict.fromkeys(("PIP_CERT", "SSL_CERT_FILE"), "/etc/host-ca.crt")
    settings |= {name: value for name, value in os.environ.items() if name.startswith("HF_HUB_")}
    settings.pop("HF_HUB_DISABLE_XET", None)  # users lack it, so the Dockerfile must set it
    settings["PATH"] = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
    bulk = ("usr/share/doc", "usr/share/locale", "usr/share/man", "var/cache/apt", "var/lib/apt/lists")
    run("tar", "-cf", folder / "root.tar", "-C", root, *(f"--exclude=./{path}/*" for path in bulk), ".")
    run("docker", "import", *(f"--change=ENV {n}={v}" for n, v in settings.items()), folder / "root.tar", image)


def _make_llama(image, folder):
    """conda-forge's llama-server where the official image has its own."""
    unused = shutil.ignore_patterns("*ilp64*", "*scalapack*", "*_gf_*", "*tbb*", "*icu*", "*.bak", "*.a")
    shutil.copytree(llama_prefix() / "lib", folder / "llama/lib", symlinks=True, ignore=unused)
    (folder / "llama/bin").mkdir()
    shutil.copy(llama_prefix() / "bin/llama-server", folder / "llama/bin")
    (folder / "Dockerfile").write_text(_LLAMA_DOCKERFILE.format(**STAND_INS))
    run("docker", "build", "--network=host", "--tag", image, folder)


if __name__ == "__main__":
    print(build_images())
