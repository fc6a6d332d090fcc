// This module reads the open chat from the database of llama-server's page, and never writes to it.

const DATABASE = "LlamaUi";
const FILE_LABELS = { TEXT: "File", context: "File", PDF: "PDF File" };

let database = null;

export function pageSettings() {
  return JSON.parse(localStorage["LlamaUi.config"] ?? "{}");
}

/** Returns an attachment as the page sends it. */
export function filePart(label, name, text) {
  return { type: "text", text: `\n\n--- ${label}: ${name} ---\n${text}` };
}

/**
 * Returns the chat with that id, or a new chat for none. While nothing has changed, that is `known` itself.
 * `messages` are as the page would send them. If an attachment such as a picture is left out, `isExact` is false.
 */
export async function readChat(id, known) {
  if (!id) return newChat(known);
  const conversation = await ask("conversations", (store) => store.get(id));
  if (!conversation?.currNode) return null; // The page is still writing it.
  const last = await ask("messages", (store) => store.get(conversation.currNode));
  const version = [id, conversation.lastModified, last.id, last.content.length].join();
  if (version === known?.version) return known;

  const branch = branchTo(last, await ask("messages", (store) => store.index("convId").getAll(id)));
  return {
    id,
    version,
    messages: branch.map(asSent),
    stamps: branch.map(({ id, timestamp }) => ({ id, timestamp })),
    isExact: branch.every((message) => (message.extra ?? []).every(isText)),
    isAnswered: last.role === "assistant" && last.content !== "",
  };
}

function newChat(known) {
  const system = String(pageSettings().systemMessage ?? "").trim();
  const version = `new,${system}`;
  if (version === known?.version) return known;
  const messages = system ? [{ role: "system", content: system }] : [];
  return { id: null, version, messages, stamps: [], isExact: true, isAnswered: true };
}

/** Edits and regenerated replies make a chat a tree. */
function branchTo(last, messages) {
  const byId = new Map(messages.map((message) => [message.id, message]));
  const branch = [];
  for (let message = last; message && branch.length < messages.length; message = byId.get(message.parent)) {
    branch.push(message);
  }
  return branch.reverse().filter((message) => message.role !== "system" || message.content.trim());
}

function isText(file) {
  return file.type in FILE_LABELS && !file.processedAsImages;
}

function asSent({ role, content, extra = [], reasoningContent, toolCalls, toolCallId }) {
  const sent = { role, content };
  if (extra?.length) {
    const files = extra.filter(isText).sort((one, other) => (one.type === "PDF") - (other.type === "PDF"));
    sent.content = files.map((file) => filePart(FILE_LABELS[file.type], file.name, file.content));
    if (content) sent.content.unshift({ type: "text", text: content });
  }
  if (reasoningContent && !pageSettings().excludeReasoningFromContext) sent.reasoning_content = reasoningContent;
  if (toolCalls) sent.tool_calls = JSON.parse(toolCalls);
  if (toolCallId) sent.tool_call_id = toolCallId;
  return sent;
}

async function ask(table, question) {
  database ??= await open();
  return result(question(database.transaction(table).objectStore(table)));
}

async function open() {
  const request = indexedDB.open(DATABASE);
  request.onupgradeneeded = () => request.transaction.abort(); // Only the page may create it.
  const opened = await result(request);
  opened.onversionchange = () => {
    opened.close();
    database = null;
  };
  return opened;
}

function result(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}
