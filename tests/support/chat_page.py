"""llama-server's own chat page, as the operator uses it: by itself at `/`, or framed at `/memory/chat`."""

import json

from playwright.sync_api import expect

from tests.support.tiny_model import dictated

REPLY_MS = 120_000


class ChatPage:
    def __init__(self, page, url, *, framed=False):
        self.page = page
        self.address = f"{url}/memory/chat" if framed else f"{url}/"
        self.inside = page.frame_locator("#chat") if framed else page
        self.box = self.inside.get_by_placeholder("Type a message...")
        self.replies = self.inside.locator('[aria-label="Assistant message with actions"]')
        self._dictation = None

    def new_chat(self):
        # The page takes input before it has finished starting, and then loses the conversation.
        self.page.goto(self.address, timeout=REPLY_MS)
        expect(self.box).to_be_editable(timeout=REPLY_MS)
        self.page.frames[-1].wait_for_load_state("networkidle")  # The panel around a frame never rests.
        expect(self.replies).to_have_count(0)
        return self

    def dictate(self, reply):
        """From now on, the model gives this reply."""
        if self._dictation is None:
            self.page.route("**/chat/completions", self._add_dictation)
        self._dictation = dictated(reply)

    def say(self, text):
        """Send a message, and return the finished reply."""
        self.box.fill(text)
        return self.send()

    def send(self):
        reply = self.replies.nth(self.replies.count()).locator(".markdown-block")
        self.box.press("Enter")
        error = self.inside.get_by_role("alertdialog")
        expect(reply.or_(error).first).to_be_visible(timeout=REPLY_MS)
        assert error.all_inner_texts() == []
        expect(self.inside.get_by_role("button", name="Send", exact=True)).to_be_visible(timeout=REPLY_MS)
        return "\n".join(reply.all_inner_texts())

    def _add_dictation(self, route):
        route.continue_(post_data=json.dumps(route.request.post_data_json | self._dictation))
