// Mail that the filter must not touch again, wherever it turns up: it was filed once, or the user has decided on it.

const { messenger } = globalThis;

/** Names a message across moves and restarts, which its id does not, and keeps none of its text. */
export async function fingerprint({ headerMessageId, author, subject }) {
  const text = new TextEncoder().encode(JSON.stringify([headerMessageId, author, subject]));
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", text), 0, 12);
  return btoa(String.fromCharCode(...digest));
}

const keyOf = async (message) => `settled:${await fingerprint(message)}`;

export async function settle(messages) {
  const keys = await Promise.all(messages.map(keyOf));
  await messenger.storage.local.set(Object.fromEntries(keys.map((key) => [key, true])));
}

export async function isSettled(message) {
  const key = await keyOf(message);
  return key in (await messenger.storage.local.get(key));
}
