"""Keeps .env.example, compose.yaml, docs/configuration.md and the commands' options in step."""

import importlib
import re
import tomllib
from collections import defaultdict

import click
import pytest
import yaml

from memcommon.profiles import PROFILES
from tests.support.cache import REPO

COMPOSE_TEXT = (REPO / "compose.yaml").read_text()
COMPOSE = yaml.safe_load(COMPOSE_TEXT)
SERVICES = COMPOSE["services"]
EXAMPLE_TEXT = (REPO / ".env.example").read_text()
EXAMPLE = dict(re.findall(r"^#(\w+)=(.*)$", EXAMPLE_TEXT, re.MULTILINE))
PAGE = (REPO / "docs/configuration.md").read_text()

COMMAND_OF = {
    "proxy-4b": "qwen-memproxy",
    "proxy-05b": "qwen-memproxy",
    "memstore": "memstore",
    "stage": "qwen-stage",
    "proposer": "qwen-propose",
}
# Options that no line of .env reaches, because a container has only one right value or they belong to a single run.
NOT_IN_ENV = {
    "MEMSTORE_DB",
    "MEMPROXY_PYTHON",
    "MEMPROXY_STAGE_PYTHON",
    "PROPOSE_ALL",
    "PROPOSE_ASSISTANT_MARKER",
    "PROPOSE_DRY_RUN",
    "PROPOSE_FORCE",
    "PROPOSE_OPERATOR_MARKER",
    "PROPOSE_SINCE",
    "PROPOSE_TIME_BUDGET",
    "PROPOSE_URL",
    "PROPOSE_VERBOSE",
}


def options_of(command):
    """By variable, the subcommands' included."""
    options = {parameter.envvar: parameter for parameter in command.params if parameter.envvar}
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            options |= options_of(command.get_command(context, name))
    return options


def load_options():
    scripts = tomllib.loads((REPO / "pyproject.toml").read_text())["project"]["scripts"]
    return {name: options_of(importlib.import_module(main.partition(":")[0]).main) for name, main in scripts.items()}


OPTIONS = load_options()
ALL_OPTIONS = {variable: option for options in OPTIONS.values() for variable, option in options.items()}
DOCKERFILES = {name: (REPO / name / "Dockerfile").read_text() for name in ("llama", "proxy", "proposer")}
SET_IN_IMAGE = set(re.findall(r"(MEM\w+)=", DOCKERFILES["proxy"]))
PASSED_ON = {name for service in SERVICES.values() for name, value in service["environment"].items() if value is None}
DEFAULTS_IN_COMPOSE = defaultdict(set)
for variable, default in re.findall(r"\$\{(\w+):-([^}]*)\}", COMPOSE_TEXT):
    DEFAULTS_IN_COMPOSE[variable].add(default.replace("./llama", ""))  # that folder only stands in for no file


def test_the_example_lists_exactly_what_compose_reads():
    assert set(EXAMPLE) == PASSED_ON | set(DEFAULTS_IN_COMPOSE) | {"COMPOSE_PROFILES"}


def test_the_example_explains_each_setting_and_as_copied_changes_nothing():
    for paragraph in EXAMPLE_TEXT.strip().split("\n\n"):
        assert paragraph.startswith(("# ", "## "))
        assert all(line.startswith("#") for line in paragraph.splitlines())


def test_the_example_shows_the_defaults_of_compose():
    assert {name: {EXAMPLE[name]} for name in DEFAULTS_IN_COMPOSE} == DEFAULTS_IN_COMPOSE


@pytest.mark.parametrize("name", sorted(PASSED_ON - {"TZ"}))
def test_the_example_shows_the_default_of_the_option(name):
    option = ALL_OPTIONS[name]
    default = option.to_info_dict()["default"]
    if EXAMPLE[name]:
        assert option.type.convert(EXAMPLE[name], option, None) == default
    else:
        assert default is None


@pytest.mark.parametrize("service", COMMAND_OF)
def test_a_service_gets_every_option_of_its_command(service):
    given = set(SERVICES[service]["environment"]) | SET_IN_IMAGE | NOT_IN_ENV
    if service in ("stage", "memstore"):
        given.add("MEMPROXY_PROFILE")  # it belongs to no profile
    assert set(OPTIONS[COMMAND_OF[service]]) - given == set()


@pytest.mark.parametrize("service", COMMAND_OF)
def test_a_service_gets_no_variable_that_nothing_reads(service):
    assert set(SERVICES[service]["environment"]) - set(ALL_OPTIONS) <= {"TZ", "MEMSTORE_VOLUME"}
    assert set(ALL_OPTIONS) >= NOT_IN_ENV


def test_the_page_names_only_settings_that_exist():
    named = set(re.findall(r"\b(?:LLAMA|MEMPROXY|MEMSTORE|PROPOSE)_[A-Z0-9_]*[A-Z]\b", PAGE))
    assert named - set(EXAMPLE) - set(ALL_OPTIONS) == set()


@pytest.mark.parametrize("profile", PROFILES.values(), ids=PROFILES)
def test_the_default_ports_are_the_profiles(profile):
    assert EXAMPLE[f"LLAMA_{profile.name.upper()}_PORT"] == str(profile.server_port)
    assert EXAMPLE[f"MEMPROXY_{profile.name.upper()}_PORT"] == str(profile.proxy_port)


@pytest.mark.parametrize(("profile", "file_bytes", "token_kib"), [("4B", 2_497_280_256, 144), ("05B", 491_400_032, 12)])
def test_the_model_fits_its_limit_by_the_arithmetic_of_the_page(profile, file_bytes, token_kib):
    defaults = (EXAMPLE[f"LLAMA_{profile}_CONTEXT"], EXAMPLE[f"LLAMA_{profile}_MEMORY"].removesuffix("m"))
    rows = re.findall(rf"`LLAMA_{profile}_CONTEXT=(\d+)` \| `LLAMA_{profile}_MEMORY=(\d+)m`", PAGE)
    assert defaults in rows
    for tokens, limit in rows:
        assert file_bytes / 2**20 + int(tokens) * token_kib / 1024 + 400 <= int(limit)


def test_the_llama_image_has_one_default():
    assert f"ARG LLAMA_IMAGE={EXAMPLE['LLAMA_IMAGE']}\n" in DOCKERFILES["llama"]


def test_the_two_python_images_begin_alike_and_so_share_their_layers():
    shared = re.search(r"ARG .*FROM libraries", DOCKERFILES["proxy"], re.DOTALL)[0]
    assert shared in DOCKERFILES["proposer"]


def test_whatever_opens_the_store_can_reach_every_copy_and_a_model_sees_only_snapshots():
    copies = {"memstore:/data", "snapshots:/data/snapshots", "proposals:/proposals", "chats:/chats"}
    for name, service in SERVICES.items():
        mounts = {mount for mount in service["volumes"] if isinstance(mount, str)}
        if name.startswith("llama"):
            assert mounts == {"models:/models", "snapshots:/snapshots"}
        elif "memstore:/data" in mounts:
            assert mounts >= copies


def test_only_the_proxies_publish_ports():
    assert [name for name, service in SERVICES.items() if "ports" in service] == ["proxy-4b", "proxy-05b"]


def test_nothing_has_a_name_that_two_projects_could_share():
    assert "name" not in COMPOSE
    assert not any(COMPOSE["volumes"].values())
    for service in SERVICES.values():
        assert "container_name" not in service
        assert service.get("image", "${COMPOSE_PROJECT_NAME}").startswith("${COMPOSE_PROJECT_NAME}")
