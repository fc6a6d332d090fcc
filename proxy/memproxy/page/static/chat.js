// This module frames llama-server's page, and tells the proxy which chat is open and what is being typed.
// It looks a few times a second, since the page changes its address and its text box without any event.
import { Composer } from "./composer.js";
import { readChat } from "./conversation.js";
import { showOffers } from "./offers.js";
import { showInPanel } from "./view.js";

const LOOK_MS = 200;
const SETTLED_MS = 800; // A longer gap than this between two keys is a pause.
const MISSING_MS = 4000; // The page takes a moment to draw its text box.
const ANSWER_MS = 30000;
const FOLDED = "qwen-memstore.folded";
const PRIVATE_PREFIX = /^\s*private\s*[:：]\s*/i;

const frame = document.getElementById("chat");
const panel = document.getElementById("panel");
const foldButton = document.getElementById("fold");
const addForm = document.getElementById("add");
const privateSwitch = document.querySelector("#private input");
const narrow = matchMedia("(width < 1060px)");
const composer = new Composer(frame);

let chat = null;
let draft = { json: "", since: 0 };
let reported = { chat: null, json: "", settled: false };
let lastSeenWorking = performance.now();
let wantsPrivateChat = false;

// --- Following the page

async function look() {
  const { hash } = frame.contentWindow.location;
  if (hash !== location.hash) history.replaceState(null, "", location.pathname + hash);
  document.title = frame.contentDocument.title || document.title;

  const route = hash.match(/^(?:#\/?|#\/chat\/([^/?#]+))?$/);
  const isWaitingPage = frame.contentDocument.querySelector("meta[http-equiv=refresh]");
  if (!route || isWaitingPage) return sayWhatIsOff("");
  const id = route[1];
  if (!composer.box) {
    sayWhatIsOff("Reading while you type is off, because this version of the chat page hides its text box.");
  }
  const opened = await readChat(id, chat).catch(() => null);
  if (!opened) {
    if (chat?.id !== id) leaveChat();
    return sayWhatIsOff("Reading while you type is off, because this chat's history cannot be read.");
  }
  if (composer.box) sayWhatIsOff("");
  privateSwitch.disabled = !composer.box;
  if (opened.id !== chat?.id) showOffers([], []);
  if (wantsPrivateChat && opened === chat && !opened.id) markDraftPrivate(true);
  chat = opened;
  await report();
}

function leaveChat() {
  chat = null;
  showOffers([], []);
  showPrivate(false);
  showInPanel("/memory/panel");
}

function sayWhatIsOff(problem) {
  const note = document.getElementById("off");
  if (!problem) lastSeenWorking = performance.now();
  note.hidden = performance.now() - lastSeenWorking < MISSING_MS;
  if (note.textContent !== problem) note.textContent = problem;
}

async function report() {
  const { content } = composer;
  const json = JSON.stringify(content);
  if (json !== draft.json) draft = { json, since: performance.now() };
  const settled = performance.now() - draft.since >= SETTLED_MS;
  const chatChanged = chat !== reported.chat;
  if (!chatChanged && json === reported.json && settled === reported.settled) return;
  // Enter empties the box a moment before the message shows in the history. That draft was not thrown away.
  if (!chatChanged && !content && !settled) return;

  reported = { chat, json, settled };
  const { messages } = chat;
  const isReadable = chat.isExact && (chat.isAnswered || content !== "");
  const answer = await post("draft", { messages, content, settled, read: isReadable });
  showPrivate(answer.private);
  showInPanel(`/memory/panel?${new URLSearchParams({ chat: answer.key })}`);
  if (chatChanged && chat) fetchOffers(chat); // Drafts do not wait for it.
}

async function fetchOffers(askedFor) {
  const { offers } = await post("offers", { messages: askedFor.messages }).catch(() => ({ offers: [] }));
  if (askedFor === chat) showOffers(offers, askedFor.stamps);
}

async function post(route, body) {
  const url = `${location.origin}/memory/chat/${route}`;
  const options = { method: "POST", body: JSON.stringify(body), signal: AbortSignal.timeout(ANSWER_MS) };
  const response = await fetch(url, options);
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error.message);
  return answer;
}

async function keepLooking() {
  try {
    if (!document.hidden && frame.contentDocument?.URL.startsWith(location.origin)) await look();
  } catch (error) {
    leaveChat(); // The next look starts afresh.
    sayWhatIsOff(`Reading while you type is off: ${error.message}`);
    await new Promise((resolve) => setTimeout(resolve, MISSING_MS));
  }
  setTimeout(keepLooking, LOOK_MS);
}

// --- The private switch. It shows the proxy's verdict, and never a guess of its own.

function showPrivate(isPrivate) {
  privateSwitch.checked = isPrivate;
  document.getElementById("private-badge").hidden = !isPrivate;
}

function markDraftPrivate(isPrivate) {
  wantsPrivateChat = false;
  composer.rewrite((text) => (isPrivate ? "private: " : "") + text.replace(PRIVATE_PREFIX, ""));
}

privateSwitch.addEventListener("click", (event) => {
  const isPrivate = privateSwitch.checked;
  event.preventDefault();
  if (narrow.matches) setFolded(true);
  if (chat && !chat.id) return markDraftPrivate(isPrivate);
  // Only its first message can make a chat private.
  wantsPrivateChat = isPrivate;
  openInFrame("#/", { replace: false });
});

// --- Folding and keys

function setFolded(isFolded) {
  panel.classList.toggle("folded", isFolded);
  foldButton.ariaExpanded = String(!isFolded);
  frame.inert = narrow.matches && !isFolded; // The open panel covers it.
}

function foldAsUsual() {
  setFolded(narrow.matches || localStorage[FOLDED] === "true");
}

function backToChat() {
  foldAsUsual();
  (composer.box ?? frame).focus();
}

function onKey(event) {
  const isInPanel = panel.contains(event.target);
  const isShortcut = event.altKey && !event.ctrlKey && event.code === "KeyM";
  if (isInPanel && (isShortcut || event.key === "Escape")) {
    backToChat();
  } else if (isShortcut) {
    setFolded(false);
    (panel.querySelector(".offer textarea") ?? addForm.elements.text).focus();
  } else {
    return;
  }
  event.preventDefault();
}

foldButton.addEventListener("click", () => {
  const isFolded = !panel.matches(".folded");
  setFolded(isFolded);
  if (!narrow.matches) localStorage[FOLDED] = isFolded;
});
document.body.addEventListener("click", (event) => event.target === document.body && foldAsUsual());
narrow.addEventListener("change", foldAsUsual);
document.addEventListener("keydown", onKey);
frame.addEventListener("load", () => frame.contentDocument?.addEventListener("keydown", onKey));
document.getElementById("offers").addEventListener("answered", () => narrow.matches || backToChat());
addForm.addEventListener("saved", () => addForm.reset());

// --- The address. Only its fragment reaches the frame, since the page would send a query as a message.

/** This follows a link inside the page, which would reload itself if its address were changed from outside. */
function openInFrame(hash, { replace }) {
  const link = Object.assign(frame.contentDocument.createElement("a"), { href: hash });
  link.toggleAttribute("data-sveltekit-replacestate", replace);
  frame.contentDocument.body.append(link);
  link.click();
  link.remove();
}

// By the time of the event, `look` may have put the frame's address back.
addEventListener("hashchange", ({ newURL }) => openInFrame(new URL(newURL).hash || "#/", { replace: true }));
// Another tab may have had the model meanwhile.
document.addEventListener("visibilitychange", () => (chat = null));

frame.src = `${location.origin}/${location.hash}`;
frame.focus();
foldAsUsual();
showInPanel("/memory/panel");
keepLooking();
