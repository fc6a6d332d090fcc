// The server renders every view. This fetches them in place of loading them, and gives the controls their keys:
//   data-key    the keys that press a control        data-swap   a link whose view is morphed into this one
//   data-sheet  a link whose form opens in a dialog  data-live   a view that refreshes itself
import { morph } from "./morph.js";

const REFRESH_MS = 2000;
const NOTICE_MS = 6000;
const PROBLEM_MS = 20000;
const SEARCH_PAUSE_MS = 120;

const page = document.getElementById("page");
const notice = document.getElementById("notice");
const sheet = document.getElementById("sheet");

let newestRequest = 0;
let unanswered = 0;
let noticeTimer, searchTimer;

// Until the next card is on the screen, a key would decide on something that nobody has seen.
const isBusy = () => page.hasAttribute("aria-busy");

function say(text, className = "") {
  Object.assign(notice, { textContent: text, className });
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => (notice.textContent = ""), className === "wrong" ? PROBLEM_MS : NOTICE_MS);
}

function complain(text) {
  if (sheet.open) sheet.querySelector(".problem").textContent = text;
  else say(text, "wrong");
}

/** The view at `url`, or nothing if a newer request has overtaken this one. Throws the server's words for a failure. */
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
  document.title = view.title;
  morph(page, view.getElementById("page"));
  settleAddress(url);
}

function settleAddress(url) {
  const address = new URL(url);
  address.searchParams.delete("notice");
  history.replaceState(null, "", address.pathname + address.search);
}

async function act(url, options, then) {
  if (isBusy()) return;
  page.setAttribute("aria-busy", "true");
  clearTimeout(searchTimer);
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

function arrive(answer) {
  const { textContent, className } = answer.view.getElementById("notice");
  say(textContent, className);
  sheet.close();
  show(answer);
  const card = page.querySelector(".proposal");
  if (card?.getBoundingClientRect().top < 0) card.scrollIntoView();
}

function openSheet({ view }) {
  sheet.replaceChildren(view.querySelector(".sheet"));
  sheet.showModal();
  const box = sheet.querySelector("textarea");
  box?.setSelectionRange(box.value.length, box.value.length);
}

async function look(url) {
  if (isBusy()) return;
  try {
    const answer = await load(url);
    if (answer) show(answer);
  } catch (error) {
    say(error.message, "wrong");
  }
}

function refresh() {
  if (!document.hidden && !unanswered && !sheet.open) look(location.origin + location.pathname + location.search);
}

document.addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  const url = event.submitter?.hasAttribute("formaction") ? event.submitter.formAction : form.action;
  const fields = new FormData(form);
  if (form.method === "get") {
    look(`${url}?${new URLSearchParams(fields)}`);
  } else {
    const isUpload = form.enctype === "multipart/form-data";
    act(url, { method: "POST", body: isUpload ? fields : new URLSearchParams(fields) }, (answer) => {
      // Filters that the new view does not have must not stay on the screen.
      const filters = page.querySelector(".filters");
      arrive(answer);
      filters?.reset();
    });
    if (isUpload) form.reset();
  }
});

document.addEventListener("click", (event) => {
  // The second click of a double click would land on the next card, or on a confirmation.
  if (event.detail > 1 && event.target.closest(".proposal button, .sheet button")) return event.preventDefault();
  const link = event.target.closest("a[href]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  if ("swap" in link.dataset) act(link.href, {}, arrive);
  else if ("sheet" in link.dataset) act(link.href, {}, openSheet);
  else if ("close" in link.dataset && sheet.open) sheet.close();
  else return;
  event.preventDefault();
});

document.addEventListener("input", ({ target }) => {
  if (target.closest(".filters")) {
    clearTimeout(searchTimer);
    searchTimer = setTimeout(() => target.form.requestSubmit(), SEARCH_PAUSE_MS);
  } else if (target.files?.[0]?.size > target.dataset.maxBytes) {
    complain(`That file is larger than the limit of ${target.dataset.maxBytes / 2 ** 20} MB. Load it with memstore.`);
    target.form.reset();
  } else if (target.files?.length) {
    target.form.requestSubmit();
  }
});

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  // A key that is held down must not run through the queue, or through a confirmation.
  if (key === "Enter" && event.repeat) return event.preventDefault();
  if (key === "Escape") say("");
  if (key === "Enter" && target.matches("textarea")) {
    event.preventDefault();
    return target.form.requestSubmit();
  }
  if (sheet.open || target.matches("input:not([type=file]), textarea, select")) return;
  const name = /^[a-z]$/i.test(key) ? (event.shiftKey ? "Shift+" : "") + key.toLowerCase() : key;
  const control = [...page.querySelectorAll("[data-key]")].find((one) => one.dataset.key.split(" ").includes(name));
  if (!control) return;
  event.preventDefault();
  if (control.matches("input")) control.select();
  else if (!event.repeat || control.matches("[data-swap]")) control.click();
});

// What was forgotten elsewhere must not linger in a closed dialog, a background tab or the Back button's cache.
sheet.addEventListener("close", () => sheet.open || sheet.replaceChildren());
document.addEventListener("visibilitychange", refresh);
addEventListener("pageshow", (event) => event.persisted && location.reload());

setInterval(() => "live" in page.dataset && getSelection().isCollapsed && refresh(), REFRESH_MS);
say(notice.textContent, notice.className);
settleAddress(location.href);
