"""Takes llama-server out of a container image, so that tests can run, signal and measure it as a plain process."""

import re
import shlex
import subprocess

from tests.support.cache import REPO, cached

OFFICIAL_IMAGE = re.search(r"^ARG LLAMA_IMAGE=(\S+)", (REPO / "llama/Dockerfile").read_text(), re.MULTILINE)[1]

# The server, the whole folder of its own libraries, and whatever those need, down to the C library and its loader.
_PACK = """
needed() { LD_LIBRARY_PATH=/app ldd "$@" 2>/dev/null | grep -o '/[^ :]* (' | tr -d ' (' | sort -u; }
server=$(readlink -f /app/llama-server)
own=$(dirname "$(needed "$server" | grep /libggml-base)")
mkdir /tmp/app
cp -n "$server" $(needed "$server" "$own"/libggml*) /tmp/app
cp -a --remove-destination "$own"/. /tmp/app
tar -cf - -C /tmp/app .
"""


def server_from_image(image):
    """A program that starts the image's llama-server on the image's own libraries, whatever this machine has."""

    def unpack(folder):
        folder.mkdir(exist_ok=True)
        pack = ["docker", "run", "--rm", "--network=none", "--entrypoint=sh", image, "-c", _PACK]
        archive = subprocess.run(pack, stdout=subprocess.PIPE, check=True).stdout
        subprocess.run(["tar", "-xf", "-", "-C", folder], input=archive, check=True)

        # The server looks for its CPU back ends beside the running program, which is the loader.
        (loader,) = folder.glob("ld-linux*")
        command = shlex.join(map(str, [loader, "--library-path", folder, folder / "llama-server"]))
        script = folder / "start.part"
        script.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        script.chmod(0o755)
        script.rename(folder / "start")

    return cached(re.sub(r"\W", "-", image), unpack, finished="start") / "start"
