// This module makes links and forms work without a page load, and gives the controls their keys:
//   data-key    the keys that press a control           data-swap   a link whose view is morphed into this one
//   data-sheet  a control whose form opens in a dialog  data-live   a view that refreshes itself, with the ms between
import { act, arrive, complain, look, openSheet, page, refresh, say, settleAddress, sheet } from "./view.js";

const REFRESH_MS = 2000;
const SEARCH_PAUSE_MS = 120;

let searchTimer;

document.addEventListener("submit", (event) => {
  event.preventDefault();
  clearTimeout(searchTimer);
  const { target: form, submitter } = event;
  // The attributes are read, because a control named "action" hides the form's property.
  const path = submitter?.getAttribute("formaction") ?? form.getAttribute("action");
  const method = submitter?.getAttribute("formmethod") ?? form.getAttribute("method");
  const url = location.origin + path;
  const fields = new FormData(form, submitter);
  if (method === "post") post(url, form, fields);
  else if (submitter?.matches("[data-sheet]")) act(`${url}?${new URLSearchParams(fields)}`, {}, openSheet);
  else look(`${url}?${new URLSearchParams(fields)}`);
});

function post(url, form, fields) {
  const isUpload = form.enctype === "multipart/form-data";
  act(url, { method: "POST", body: isUpload ? fields : new URLSearchParams(fields) }, (answer) => {
    arrive(answer);
    // Filters and ticks that the new view does not have must not stay on the screen.
    for (const stale of page.querySelectorAll(".filters, #selection")) stale.reset();
    form.dispatchEvent(new Event("saved"));
  });
  if (isUpload) form.reset();
}

document.addEventListener("click", (event) => {
  // The second click of a double click would land on the next card, or on a confirmation.
  if (event.detail > 1 && event.target.closest(".proposal button, .sheet button")) return event.preventDefault();
  if (event.target.closest("[data-select-all]")) {
    for (const box of page.querySelectorAll("[form=selection]")) box.checked = true;
  }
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
  if (sheet.open || target.matches("input:not([type=file], [type=checkbox]), textarea, select")) return;
  const name = /^[a-z]$/i.test(key) ? (event.shiftKey ? "Shift+" : "") + key.toLowerCase() : key;
  const control = [...page.querySelectorAll("[data-key]")].find((one) => one.dataset.key.split(" ").includes(name));
  if (!control?.checkVisibility()) return;
  event.preventDefault();
  if (control.matches("input")) control.select();
  else if (!event.repeat || control.matches("[data-swap]")) control.click();
});

// What was forgotten elsewhere must not linger in a closed dialog, a background tab or the Back button's cache.
sheet.addEventListener("close", () => sheet.open || sheet.replaceChildren());
document.addEventListener("visibilitychange", refresh);
addEventListener("pageshow", (event) => event.persisted && location.reload());

function keepLive() {
  if ("live" in page.dataset && getSelection().isCollapsed) refresh();
  setTimeout(keepLive, Number(page.dataset.live) || REFRESH_MS);
}

setTimeout(keepLive, REFRESH_MS);
const { textContent, className } = document.getElementById("notice");
say(textContent, className);
settleAddress(location.href);
