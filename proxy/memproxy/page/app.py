"""The memory page's routes."""

from starlette.applications import Starlette
from starlette.types import ASGIApp

from memproxy.parts import Parts


def create_page(parts: Parts) -> ASGIApp:
    return Starlette()
