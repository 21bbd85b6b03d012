// Noticing that the user wants a message left alone, whatever its score.

import { backlogged } from "./backlog.js";
import { everyMessage } from "./messages.js";
import { isSettled, settle } from "./settled.js";

const { messenger } = globalThis;

const NOT_JUNK_KEYWORDS = ["$notjunk", "nonjunk", "notjunk"];

const probeName = (keyword) => `nbmail is checking ${keyword}`;

export async function onMessageUpdated(message, { junk, read }) {
  if (junk === false) await settle([message]);
  else if (read) await settle(await backlogged([message]));
}

export async function onMessagesMoved(page) {
  await settle(await backlogged(await Array.fromAsync(everyMessage(page))));
}

/** Those of the messages that are still in place, and that nobody has starred or called not junk. */
export async function notOverruled(messages) {
  if (!messages.length) return [];
  const current = await showingKeywords(() =>
    Promise.all(messages.map(({ id }) => messenger.messages.get(id).catch(() => null))),
  );
  const free = [];
  for (const message of current) {
    if (!message || message.flagged || message.tags.some((tag) => NOT_JUNK_KEYWORDS.includes(tag))) continue;
    if (!(await isSettled(message))) free.push(message);
  }
  return free;
}

/**
 * An add-on sees "not junk" and "not judged" as the same, and sees an IMAP keyword only while a tag has its key.
 * So such tags exist for as long as `look` takes. Making and removing a tag changes no message.
 */
async function showingKeywords(look) {
  const { tags } = messenger.messages;
  const existing = new Map((await tags.list()).map(({ key, tag }) => [key, tag]));
  // One of nbmail's own may be left from a crash; the user's own stay.
  const probes = NOT_JUNK_KEYWORDS.filter((key) => !existing.has(key) || existing.get(key) === probeName(key));
  try {
    for (const key of probes) if (!existing.has(key)) await tags.create(key, probeName(key), "#808080");
    return await look();
  } finally {
    await Promise.allSettled(probes.map((key) => tags.delete(key)));
  }
}
