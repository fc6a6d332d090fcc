"""What people install: the wheel, the repository through pip, and the images."""

import re
import subprocess
import sys
import tomllib
from pathlib import Path

import httpx
import pytest

from tests.support.cache import REPO
from tests.support.images import IMAGES, build_images, run
from tests.support.real_llama import free_port
from tests.support.stack import copy_checkout, wait_until

PROJECT = tomllib.loads((REPO / "pyproject.toml").read_text())
COMMANDS = sorted(PROJECT["project"]["scripts"])
PACKAGES = PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
UV = Path(sys.executable).with_name("uv")
PIP = (sys.executable, "-m", "pip")


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    copy_checkout(folder)
    run("git", "init", "--quiet", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run("git", "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "--quiet", "-m", "all", cwd=folder)
    return folder


@pytest.fixture(scope="module", params=["wheel", "git"])
def installed(request, source, tmp_path_factory):
    """A new environment with the project and its run-time dependencies, and nothing else."""
    venv = tmp_path_factory.mktemp(request.param) / "venv"
    run(UV, "venv", "--python", sys.executable, venv)
    run(UV, "pip", "install", "--python", venv, "--requirements", source / "requirements.lock")
    if request.param == "wheel":
        run(UV, "build", "--out-dir", venv.parent, source)  # by way of the source archive, which is thereby tested too
        (target,) = venv.parent.glob("*.whl")
    else:
        target = f"git+{source.as_uri()}"
    run(*PIP, "--python", venv, "install", "--no-index" if request.param == "wheel" else "--quiet", target)
    return venv


def test_every_file_of_every_package_is_installed(installed, source):
    (site,) = installed.glob("lib/*/site-packages")
    missing = []
    for folder in PACKAGES:
        package = source / folder
        missing += [file for file in package.rglob("*.*") if not (site / file.relative_to(package.parent)).exists()]
    assert missing == []
    assert not (site / "tests").exists()


def test_every_command_runs_outside_the_checkout(installed, tmp_path):
    def command(name, *words, **options):
        return run(installed / "bin" / name, *words, cwd=tmp_path, **options)

    for name in COMMANDS:
        assert command(name, "--help").startswith(f"Usage: {name} ")

    command("memstore", "add", "I keep bees")
    assert "I keep bees" in command("memstore", "list")
    command("qwen-stage", "hotwords_store_stage.py", "Why?", "--reply", "Bees store nectar as honey")
    assert "honey" in command("qwen-stage", "hotwords_rag_stage.py", "What is nectar?")
    assert "contextdef_stage.py" in command("qwen-stage")
    (tmp_path / "chat.md").write_text("User: I keep bees in my garden.\n")
    assert "chat.md" in command("qwen-propose", "chat.md", "--dry-run", "--url", f"http://127.0.0.1:{free_port()}")


def test_the_installed_proxy_serves_the_memory_page_and_its_files(installed, tmp_path):
    port = free_port()
    ports = ("--listen-port", str(port), "--upstream-port", str(free_port()))
    run(installed / "bin/memstore", "add", "I keep bees")
    log = tmp_path / "log"
    with (
        log.open("w") as output,
        subprocess.Popen(
            [installed / "bin/qwen-memproxy", *ports], cwd=tmp_path, stdout=output, stderr=output
        ) as proxy,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, follow_redirects=True) as client,
    ):
        try:
            wait_until(lambda: "chat at" in log.read_text(), "the proxy")
            page = client.get("/memory").raise_for_status().text
            for path in re.findall(r'(?:src|href)="(/[^"]+\.(?:css|js|svg)[^"]*)"', page):
                client.get(path).raise_for_status()
        finally:
            proxy.terminate()
    assert "hotwords_store_stage.py" in log.read_text()


def in_image(image, script):
    build_images()
    confined = ("--network=none", "--read-only", "--cap-drop=ALL")
    return run("docker", "run", "--rm", *confined, "--entrypoint=sh", IMAGES[image], "-c", script)


@pytest.mark.parametrize("image", ["proxy", "proposer"])
def test_an_image_holds_no_build_tools_and_no_tests(docker, image):
    script = """
        for tool in cc gcc make git pip pip3 uv pytest; do command -v $tool; done
        find /opt -name tests -o -name setuptools
        python -m pip --version 2>/dev/null; ls -d /src 2>/dev/null; id -u
    """
    assert in_image(image, script) == "1000\n"


def test_the_proposers_image_has_all_that_it_imports_and_nothing_of_the_store(docker):
    script = """python -c '
import importlib.util, pkgutil, memproposer
for module in pkgutil.walk_packages(memproposer.__path__, "memproposer."):
    importlib.import_module(module.name)
import rich.progress
print([name for name in ("memstore", "memproxy", "hotwords") if importlib.util.find_spec(name)])'
    """
    assert in_image("proposer", script) == "[]\n"


def test_the_proxys_image_has_every_other_command(docker):
    names = [name for name in COMMANDS if name != "qwen-propose"]
    said = in_image("proxy", " && ".join(f"{name} --help" for name in names))
    assert re.findall(r"^Usage: (\S+)", said, re.MULTILINE) == names
