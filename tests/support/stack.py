"""The real compose.yaml, run in a copy of the checkout, under a project name and on ports of its own.

    with Stack(folder, "05b", MEMPROXY_RECORD="true") as stack:
        stack.run("memstore", "add", "I keep bees")
        stack.chat("05b", "What do I keep?")

Keyword arguments are lines of .env, and None leaves a line out.
"""

import json
import os
import re
import shutil
import subprocess
import uuid

import httpx
import yaml
from testcontainers.compose import DockerCompose

from tests.support.cache import REPO
from tests.support.images import IMAGES, build_images, build_settings, compose_command, run
from tests.support.proxy import wait_for
from tests.support.real_llama import free_port
from tests.support.tiny_model import tiny_model

PORTS = ("LLAMA_4B_PORT", "LLAMA_05B_PORT", "MEMPROXY_4B_PORT", "MEMPROXY_05B_PORT")


def wait_until(condition, what, seconds=60):
    return wait_for(condition, seconds, what=what, every=0.2)  # each look runs a docker command


def copy_checkout(target):
    """What a clone would hold: none of the operator's settings, transcripts or stages."""
    new_files = ("--others", "--exclude-standard", "--exclude=/stages/*.*")
    for name in run("git", "ls-files", "-z", "--cached", *new_files, cwd=REPO).split("\0"):
        if (REPO / name).is_file():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPO / name, target / name)
    run("chmod", "-R", "a+rX", target)


class Stack(DockerCompose):
    def __init__(self, folder, *profiles, services=None, prebuilt=True, **settings):
        """`services` are added to those of compose.yaml. Unless `prebuilt`, Compose builds the images itself."""
        build_images()
        super().__init__(folder, profiles=list(profiles))
        self.folder = folder
        self.name = f"qwen-memstore-test-{uuid.uuid4().hex[:8]}"
        self.names_itself = False  # True leaves it to Compose to find the name, in the folder's or in .env
        self.http = httpx.Client(trust_env=False, timeout=120, limits=httpx.Limits(max_keepalive_connections=0))
        self.settings = {}
        copy_checkout(folder)
        override = {"services": _override(prebuilt) | (services or {})}
        (folder / "compose.test.yaml").write_text(yaml.safe_dump(override))
        defaults = {name: free_port() for name in PORTS} | {
            "LLAMA_4B_MODEL": tiny_model(),
            "LLAMA_05B_MODEL": tiny_model(),
            # So that no test can download a Qwen model. A build does need the hub, for the embedding model.
            "HF_ENDPOINT": "http://hub:8000" if prebuilt else os.environ.get("HF_ENDPOINT"),
            "LLAMA_THREADS": 1,  # several crawl when other tests keep the cores busy
            "MEMPROXY_PROPOSER_PAUSE": 0,
            "LLAMA_ARGS": "--temp 0 --n-predict 24",
        }
        self.configure(**defaults | settings)

    def move_to(self, name):
        """Rename the checkout's folder."""
        self.folder = self.folder.rename(self.folder.with_name(name))

    def configure(self, **settings):
        """Change .env. It counts from the next `start` or `run`."""
        self.settings = {name: value for name, value in (self.settings | settings).items() if value is not None}
        (self.folder / ".env").write_text("".join(f"{name}='{value}'\n" for name, value in self.settings.items()))

    @property
    def compose_command_property(self):
        # testcontainers ends with `down --volumes`. The name given here outranks every other, so that spares the
        # operator's memory whatever the environment says.
        profiles = [f"--profile={profile}" for profile in self.profiles]
        name = [] if self.names_itself else ["-p", self.name]
        return [*compose_command(), *name, "-f", "compose.yaml", "-f", "compose.test.yaml", *profiles]

    @property
    def environment(self):
        """Only what finds Docker: any other variable would override .env."""
        wanted = ("PATH", "HOME", "DOCKER_", "XDG_")
        return {name: value for name, value in os.environ.items() if name.startswith(wanted)}

    def _run_command(self, cmd, context=None, *, input=b"", check=True):
        done = subprocess.run(cmd, cwd=self.folder, env=self.environment, input=input, capture_output=True)
        if check and done.returncode:
            raise RuntimeError(f"{cmd} exited with {done.returncode}:\n{(done.stdout + done.stderr).decode()}")
        return done

    def __exit__(self, *error):
        self.remove()

    def remove(self):
        self.http.close()
        self.names_itself = False
        self.compose("--profile=*", "down", "--volumes", "--timeout=0")
        if built := run("docker", "images", "--format={{.Repository}}", f"{self.name}-*").split():
            run("docker", "rmi", "--no-prune", *built)

    def compose(self, *words, **options):
        """`docker compose WORDS`, as a finished process with bytes for output. It takes `input` and `check`."""
        return self._run_command([*self.compose_command_property, *map(str, words)], **options)

    def run(self, service, *words, input=b""):
        """What `docker compose run --rm SERVICE WORDS` prints on standard output."""
        return self.compose("run", "--rm", service, *words, input=input).stdout.decode()

    def configuration(self):
        return json.loads(self.compose("config", "--format=json").stdout)

    def entries(self, *options):
        return json.loads(self.run("memstore", "list", "--json", *options))

    def log(self, *services):
        return self.compose("logs", "--no-log-prefix", *services).stdout.decode(errors="replace")

    def detailed_log(self, profile):
        """The proxy's log file, which alone holds the operator's text."""
        return self.compose("exec", f"proxy-{profile}", "cat", f"/data/logs/proxy-{profile}.log").stdout.decode()

    def wait_for_detail(self, profile, pattern):
        wait_until(lambda: re.search(pattern, self.detailed_log(profile)), f"{pattern!r} in the detailed log")

    def wait_for_log(self, service, text, times=1):
        wait_until(lambda: self.log(service).count(text) >= times, f"{text!r} in the log of {service}")
        return self.log(service)

    def inspect(self, service):
        return json.loads(run("docker", "inspect", self.get_container(service, include_all=True).ID))[0]

    def wait_for_health(self, service):
        wait_until(lambda: self.get_container(service, include_all=True).Health == "healthy", f"{service}'s health")

    def url(self, profile):
        """The proxy's address, with no slash at its end."""
        return f"http://127.0.0.1:{self.settings[f'MEMPROXY_{profile.upper()}_PORT']}"

    def wait_for_model(self, profile):
        def answers():
            try:
                return self.http.get(f"{self.url(profile)}/health").is_success
            except httpx.TransportError:
                return False

        wait_until(answers, f"the {profile} model")

    def chat(self, profile, question, *, key=None, **fields):
        """The reply to a new chat of one question."""
        body = {"messages": [{"role": "user", "content": question}], **fields}
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        response = self.http.post(f"{self.url(profile)}/v1/chat/completions", json=body, headers=headers)
        assert response.is_success, response.text
        return response.json()["choices"][0]["message"]["content"]


def _override(prebuilt):
    """The images built for the tests, and health checks that notice sooner."""
    services = {}
    for name, service in yaml.safe_load((REPO / "compose.yaml").read_text())["services"].items():
        if prebuilt:
            services[name] = {"image": IMAGES.get(name.partition("-")[0], IMAGES["proxy"])}
        else:
            services[name] = {"build": build_settings()} if "build" in service else {}
        if "healthcheck" in service:
            services[name]["healthcheck"] = {"interval": "1s"}
    return services
