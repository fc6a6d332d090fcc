import asyncio

import httpx
import pytest
from starlette.responses import Response

from memproxy.http.browser import BrowserGuard

PAGE = Response(b"<p>The page", media_type="text/html", headers={"Content-Security-Policy": "img-src 'none'"})
NAVIGATION = {"Accept": "text/html,*/*"}


def get(target, answer=PAGE, headers=NAVIGATION, origins=()):
    async def request():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(BrowserGuard(answer, origins))) as client:
            return await client.get(f"http://localhost{target}", headers=headers)

    return asyncio.run(request())


@pytest.mark.parametrize("answer", [PAGE, Response(status_code=304)])
@pytest.mark.parametrize(
    ("target", "location"),
    [("/?q=a", "./"), ("/?%71=a", "./"), ("/index.html?x", "./index.html"), ("//example.org?q=a", "./example.org")],
)
def test_a_page_is_never_served_under_a_query(answer, target, location):
    response = get(target, answer)
    assert (response.status_code, response.headers["location"], response.content) == (303, location, b"")


def test_a_copy_from_before_the_policy_gets_it_too():
    assert "frame-ancestors 'self'" in get("/", Response(status_code=304)).headers["content-security-policy"]


def test_the_page_keeps_its_body_and_its_own_policy():
    response = get("/", origins=["https://mcp.example.org"])
    own, ours = response.headers.get_list("content-security-policy")
    assert (response.content, own) == (PAGE.body, "img-src 'none'")
    assert "connect-src 'self' data: blob: https://mcp.example.org " in ours


def test_what_is_no_page_passes_as_it_is():
    answer = Response(b"{}", media_type="application/json")
    response = get("/props?model=a", answer)
    assert (response.content, response.headers.raw) == (b"{}", answer.raw_headers)


@pytest.mark.parametrize(
    ("headers", "status"),
    [({"Accept": "image/*"}, 403), ({"Sec-Fetch-Dest": "video"}, 403), ({"Accept": "text/event-stream"}, 200)],
)
def test_only_the_pages_code_may_use_the_mcp_proxy(headers, status):
    assert get("/cors%2Dproxy?url=x", Response(b"{}"), headers).status_code == status
