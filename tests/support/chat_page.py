"""llama-server's own chat page, as the operator uses it."""

from playwright.sync_api import expect

REPLY_MS = 120_000


class ChatPage:
    def __init__(self, page, url):
        self.page = page
        self.url = url
        self.box = page.get_by_placeholder("Type a message...")
        self.replies = page.locator('[aria-label="Assistant message with actions"]')

    def new_chat(self):
        # The page takes input before it has finished starting, and then loses the conversation.
        self.page.goto(f"{self.url}/", wait_until="networkidle")
        expect(self.box).to_be_editable(timeout=REPLY_MS)
        expect(self.replies).to_have_count(0)
        return self

    def say(self, text):
        """Send a message, and return the finished reply."""
        reply = self.replies.nth(self.replies.count()).locator(".markdown-block")
        self.box.fill(text)
        self.box.press("Enter")
        error = self.page.get_by_role("alertdialog")
        expect(reply.or_(error).first).to_be_visible(timeout=REPLY_MS)
        assert error.all_inner_texts() == []
        expect(self.page.get_by_role("button", name="Send", exact=True)).to_be_visible(timeout=REPLY_MS)
        return "\n".join(reply.all_inner_texts())
