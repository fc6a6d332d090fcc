// This module watches the text box of llama-server's page.
import { filePart, pageSettings } from "./conversation.js";

const PASTE_NAME = "Pasted";
const PASTE_TO_FILE_CHARS = 2500;

export class Composer {
  #frame;
  #pastes = [];

  constructor(frame) {
    this.#frame = frame;
    frame.addEventListener("load", () => {
      frame.contentDocument?.addEventListener("paste", (event) => this.#notePaste(event), true);
    });
  }

  /** The box for a new message is the last one. An earlier one edits an old message. */
  get box() {
    const boxes = this.#frame.contentDocument?.querySelectorAll("[data-slot=input-area] textarea") ?? [];
    return [...boxes].at(-1);
  }

  /** The message that Enter would send now: a text, or a list of parts if a paste has become an attachment. */
  get content() {
    const text = this.box?.value.trim() ?? "";
    if (!this.#pastes.length || this.#pastes.length !== this.#pastesShown()) return text;
    const files = this.#pastes.map((paste) => filePart("File", PASTE_NAME, paste));
    return text ? [{ type: "text", text }, ...files] : files;
  }

  rewrite(change) {
    const box = this.box;
    box.value = change(box.value);
    box.dispatchEvent(new Event("input", { bubbles: true }));
    box.focus();
  }

  #notePaste(event) {
    const limit = Number(pageSettings().pasteLongTextToFileLen ?? PASTE_TO_FILE_CHARS);
    const text = event.clipboardData.getData("text/plain");
    if (event.target !== this.box || !limit || text.length <= limit) return;
    if (!this.#pastesShown()) this.#pastes = [];
    this.#pastes.push(text);
  }

  #pastesShown() {
    const elements = this.box?.closest("[data-slot=input-area]").querySelectorAll("*") ?? [];
    return [...elements].filter((one) => !one.childElementCount && one.textContent.trim() === PASTE_NAME).length;
  }
}
