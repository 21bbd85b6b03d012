// Reading mail out of Thunderbird for the host.

import { ask } from "./host.js";
import { text } from "./text.js";

const { messenger } = globalThis;

// A message is held in memory several times on its way to the host.
const MOST_BYTES = 64 * 2 ** 20;

export async function* everyMessage(page) {
  yield* page.messages;
  while (page.id) {
    page = await messenger.messages.continueList(page.id);
    yield* page.messages;
  }
}

/** Null unless the tab shows exactly one. */
export async function displayedMessage(tabId) {
  const page = await messenger.messageDisplay.getDisplayedMessages(tabId);
  if (page?.id) await messenger.messages.abortList(page.id);
  return page?.messages.length === 1 ? page.messages[0] : null;
}

/** Why a message cannot be sent to the host, or null. */
export function obstacleTo({ headersOnly, size }) {
  if (headersOnly) return text("headersOnly");
  return size > MOST_BYTES ? text("tooLarge", MOST_BYTES / 2 ** 20) : null;
}

/** The whole message as base64. It is not decrypted, so nbmail never keeps a secret's plain text. */
export async function encode(message) {
  const obstacle = obstacleTo(message);
  if (obstacle) throw new Error(obstacle);
  return btoa(await messenger.messages.getRaw(message.id, { data_format: "BinaryString" }));
}

export async function score(message) {
  return ask({ command: "score", message: await encode(message) });
}

export async function categorize(message) {
  return ask({ command: "categorize", message: await encode(message) });
}

export async function explain(message) {
  return ask({ command: "explain", message: await encode(message) });
}
