"""Holds the direction of imports, which docs/architecture.md describes."""

import ast

import pytest

from tests.support.cache import REPO

# Each imports only from the lines under it.
PROXY = [
    ["cli"],
    ["server"],
    ["app"],
    ["page", "memchat", "answers"],
    ["pipeline"],
    ["slot"],
    ["memory"],
    ["options", "logs"],
    ["stages"],
    ["dialects"],
    ["prompt"],
    ["http"],
]
MAY_IMPORT = {
    "llama/memcommon": set(),
    "proxy/memstore": {"memcommon"},
    "proxy/memproxy": {"memcommon", "memstore"},
    "proposer/memproposer": {"memcommon"},
    "stages/hotwords": {"memcommon"},
    "stages/contextdef": {"memcommon"},
}
PACKAGES = {folder.partition("/")[2] for folder in MAY_IMPORT}


def imports_below(folder):
    """Yield each file with each module that it imports, as a list of names."""
    for file in (REPO / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import):
                yield from ((file, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from ((file, [*node.module.split("."), alias.name]) for alias in node.names)


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_a_package_imports_only_the_packages_below_it(folder):
    imported = {module[0] for _, module in imports_below(folder)} & PACKAGES
    assert imported - {folder.partition("/")[2]} <= MAY_IMPORT[folder]


def test_a_chat_flows_one_way():
    depth = {name: line for line, names in enumerate(PROXY) for name in names}
    upwards = []
    for file, module in imports_below("proxy/memproxy"):
        importer = file.relative_to(REPO / "proxy/memproxy").parts[0].removesuffix(".py")
        if module[0] == "memproxy" and module[1] != importer and depth[module[1]] <= depth[importer]:
            upwards.append(f"{file.name} in {importer} imports {module[1]}")
    assert upwards == []
