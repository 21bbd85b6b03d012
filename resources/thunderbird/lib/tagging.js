// Showing a message's category as a Thunderbird tag.

import { categorize } from "./messages.js";

const { crypto, messenger, TextEncoder } = globalThis;

/** The message's other tags stay. */
export async function tagWithCategory(message) {
  const { category } = await categorize(message);
  if (!category) return;
  const key = await keyOfTag(category);
  const { tags } = await messenger.messages.get(message.id);
  if (!tags.includes(key)) await messenger.messages.update(message.id, { tags: [...tags, key] });
}

/** Finds the tag with the category's name, or makes it. */
async function keyOfTag({ name, colour }) {
  const { tags } = messenger.messages;
  const key = `nbmail_${await digestOf(name)}`;
  const existing = (await tags.list()).find((one) => one.key === key || one.tag.toLowerCase() === name.toLowerCase());
  if (!existing) await tags.create(key, name, colour.toUpperCase());
  return existing?.key ?? key;
}

/** A tag's key becomes an IMAP keyword, which can hold little but ASCII letters and digits. */
async function digestOf(name) {
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(name)));
  return Array.from(digest.subarray(0, 6), (byte) => byte.toString(16).padStart(2, "0")).join("");
}
