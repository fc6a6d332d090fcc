// The server renders every view. This module fetches views, and morphs them into the one on the screen.
import { morph } from "./morph.js";

const NOTICE_MS = 6000;
const PROBLEM_MS = 20000;

export const page = document.getElementById("page");
const notice = document.getElementById("notice");
export const sheet = document.getElementById("sheet");

let panelAddress = null; // Beside the chat, the browser's address is not the view's.
let newestRequest = 0;
let unanswered = 0;
let noticeTimer;

// Until the next card is on the screen, a key would decide on something that nobody has seen.
const isBusy = () => page.hasAttribute("aria-busy");

export function say(text, className = "") {
  Object.assign(notice, { textContent: text, className });
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => (notice.textContent = ""), className === "wrong" ? PROBLEM_MS : NOTICE_MS);
}

export function complain(text) {
  if (sheet.open) sheet.querySelector(".problem").textContent = text;
  else say(text, "wrong");
}

/** Returns the view at `url`, or nothing if a newer request has overtaken this one. Throws the server's words for a failure. */
async function load(url, options) {
  const request = ++newestRequest;
  let response, body;
  unanswered++;
  try {
    response = await fetch(url, options);
    body = await response.text();
  } catch {
    throw new Error("The proxy is not answering. Is it still running?");
  } finally {
    unanswered--;
  }
  const view = new DOMParser().parseFromString(body, "text/html");
  if (!response.ok) {
    const isJson = response.headers.get("content-type") === "application/json";
    throw new Error(isJson ? JSON.parse(body).error.message : (view.getElementById("problem")?.textContent ?? body));
  }
  return request === newestRequest ? { view, url: response.url } : null;
}

function show({ view, url }) {
  morph(page, view.getElementById("page"));
  if (panelAddress) return;
  document.title = view.title;
  settleAddress(url);
}

export function settleAddress(url) {
  const address = new URL(url);
  address.searchParams.delete("notice");
  history.replaceState(null, "", address.pathname + address.search + address.hash);
}

export async function act(url, options, then) {
  if (isBusy()) return;
  page.setAttribute("aria-busy", "true");
  try {
    const answer = await load(url, options);
    if (answer) then(answer);
  } catch (error) {
    complain(error.message);
    setTimeout(refresh); // the view may be out of date, and be the cause
  } finally {
    page.removeAttribute("aria-busy");
  }
}

export function arrive(answer) {
  const { textContent, className } = answer.view.getElementById("notice");
  say(textContent, className);
  sheet.close();
  show(answer);
  const card = page.querySelector(".proposal");
  if (card?.getBoundingClientRect().top < 0) card.scrollIntoView();
}

export function openSheet({ view }) {
  sheet.replaceChildren(view.querySelector(".sheet"));
  sheet.showModal();
  const box = sheet.querySelector("textarea");
  box?.setSelectionRange(box.value.length, box.value.length);
}

export async function look(url) {
  if (isBusy()) return;
  try {
    const answer = await load(url);
    if (answer) show(answer);
  } catch (error) {
    say(error.message, "wrong");
  }
}

export function refresh() {
  if (document.hidden || unanswered || sheet.open) return;
  look(location.origin + (panelAddress ?? location.pathname + location.search));
}

export function showInPanel(address) {
  if (address === panelAddress) return;
  panelAddress = address;
  look(location.origin + address);
}
