import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.support.images import succeeds
from tests.support.stack import Stack


def pytest_collection_modifyitems(items):
    for item in items:
        if "docker" in item.fixturenames:
            item.add_marker(pytest.mark.timeout(1200))  # whichever runs first builds the images


@pytest.fixture(scope="session")
def docker():
    if not succeeds("docker", "info"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs a running Docker engine")


@pytest.fixture(scope="module")
def stack(docker, tmp_path_factory):
    """Both profiles, running, with an empty store. A module's tests share it."""
    with Stack(tmp_path_factory.mktemp("checkout"), "4b", "05b") as stack:
        yield stack


@pytest.fixture
def new_stack(docker, tmp_path):
    """Makes a Stack of the test's own, not yet started, from the profiles and settings given."""
    made = []

    def make(*profiles, **settings):
        made.append(Stack(tmp_path / f"checkout-{len(made)}", *profiles, **settings))
        return made[-1]

    yield make
    for stack in made:
        stack.remove()


# Not for the whole session: Playwright holds this thread's event loop, and other modules call asyncio.run.
@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser):
    """A tab with no history, cookies or stored settings."""
    with browser.new_context() as context:
        yield context.new_page()
