"""This wrapper makes llama-server's chat page safe to open from a link, and changes no byte of the page."""

from collections.abc import Sequence

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memproxy.http.errors import ProxyError

# The page's MCP servers usually run here, and what is sent to them stays on the machine.
_THIS_MACHINE = "http://localhost:* http://127.0.0.1:* ws://localhost:* ws://127.0.0.1:*"

# A service worker would answer `/?q=...` from its cache, without asking us. A refusal would leave
# one that is already installed in place, so this one replaces it and then removes itself.
_RETIRING_WORKER = """\
addEventListener("install", () => skipWaiting());
addEventListener("activate", (event) => event.waitUntil(registration.unregister()));
"""


class BrowserGuard:
    """No link can make the page send a chat, and no reply can make it fetch from another host.

    `page_origins` are further websites that the operator lets the page reach, such as an MCP server.
    """

    def __init__(self, relay: ASGIApp, page_origins: Sequence[str] = ()) -> None:
        self._relay = relay
        self._page_headers = {
            "Content-Security-Policy": _content_policy(page_origins),
            "Referrer-Policy": "same-origin",
            # A browser would look up the host of each link in a reply, and a name can carry a fact.
            "X-DNS-Prefetch-Control": "off",
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] != "GET":
            await self._relay(scope, receive, send)
            return
        headers = Headers(scope=scope)
        if "service-worker" in headers:
            worker = Response(_RETIRING_WORKER, media_type="text/javascript")
            await worker(scope, receive, send)
        elif scope["path"].endswith("/cors-proxy") and _is_embedded(headers):
            refusal = ProxyError(403, "A picture or a link may not use llama-server's MCP proxy.")
            await refusal.response(scope)(scope, receive, send)
        else:
            await self._relay_get(scope, receive, send)

    async def _relay_get(self, scope: Scope, receive: Receive, send: Send) -> None:
        """The response says what is a page, since servers differ in the paths that serve one."""
        redirected = False

        async def guarded_send(message: Message) -> None:
            nonlocal redirected
            if message["type"] == "http.response.start":
                headers = MutableHeaders(raw=[(name.lower(), value) for name, value in message["headers"]])
                if _is_page(scope, message["status"], headers):
                    # The page sends the `q` of its address as a message. Later pages may obey more.
                    redirected = bool(scope["query_string"])
                    message["headers"] = self._with_page_headers(headers)
                if redirected:
                    await _without_query(scope)(scope, receive, send)
            if not redirected:
                await send(message)

        await self._relay(scope, receive, guarded_send)

    def _with_page_headers(self, headers: MutableHeaders) -> list[tuple[bytes, bytes]]:
        for name, value in self._page_headers.items():
            headers.append(name, value)  # a policy of the server's own stays in force beside ours
        return headers.raw


def _content_policy(page_origins: Sequence[str]) -> str:
    own = " ".join(["'self' data: blob:", *page_origins])
    return (
        # The page starts from an inline script, and its preview runs the code of a reply.
        f"default-src {own} 'unsafe-inline' 'unsafe-eval'; "
        f"connect-src {own} {_THIS_MACHINE}; "
        "form-action 'self'; frame-ancestors 'self'"
    )


def _is_page(request: Scope, status: int, response: Headers) -> bool:
    if status == 304:  # it has no type, and tells the browser to use the copy that it has
        return "text/html" in Headers(scope=request).get("accept", "")
    return response.get("content-type", "").lower().startswith("text/html")


def _is_embedded(request: Headers) -> bool:
    """Say whether markup made the request, and not the page's own code."""
    # Over plain HTTP to another PC, browsers do not send Sec-Fetch-Dest.
    by_accept = request.get("accept", "").startswith(("image/", "text/html", "text/css"))
    return by_accept or request.get("sec-fetch-dest", "empty") != "empty"


def _without_query(scope: Scope) -> Response:
    # The address is relative, so that no spelling of the path can lead to another host.
    last_segment = scope["raw_path"].rpartition(b"/")[2].decode("latin-1")
    return RedirectResponse(f"./{last_segment}", 303, {"Cache-Control": "no-store"})
