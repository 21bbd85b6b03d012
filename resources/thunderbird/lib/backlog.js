// New mail that is not scored yet. The list is stored, so that it outlasts a dead host and a restart.

import { everyMessage } from "./messages.js";
import { fingerprint } from "./settled.js";

const { messenger } = globalThis;

const MOST_MESSAGES = 1000;
const MOST_MS = 14 * 24 * 60 * 60 * 1000;
const RETRY_MINUTES = 15;

let queue = Promise.resolve();

async function load() {
  const { backlog } = await messenger.storage.local.get({ backlog: [] });
  return backlog.filter(({ added }) => Date.now() - added < MOST_MS);
}

/** Changes wait their turn, so that none is lost. */
function change(edit) {
  const done = queue.then(async () => {
    const backlog = edit(await load()).slice(-MOST_MESSAGES);
    await messenger.storage.local.set({ backlog });
    if (backlog.length) await messenger.alarms.create("backlog", { delayInMinutes: RETRY_MINUTES });
    else await messenger.alarms.clear("backlog");
  });
  queue = done.catch(() => {});
  return done;
}

async function entryFor(message) {
  return { key: await fingerprint(message), folderId: message.folder.id, date: +message.date, added: Date.now() };
}

export async function addToBacklog(messages) {
  const added = await Promise.all(messages.map(entryFor));
  await change((entries) => [...entries, ...added]);
}

const dropKeys = (keys) => change((entries) => entries.filter(({ key }) => !keys.has(key)));

export async function dropFromBacklog(messages) {
  await dropKeys(new Set(await Promise.all(messages.map(fingerprint))));
}

/** Drops what is too old, and sets the next try. False if nothing waits. */
export async function renewBacklog() {
  await change((entries) => entries);
  return (await load()).length > 0;
}

/** Those of the messages that are in the backlog. */
export async function backlogged(messages) {
  const waiting = new Set((await load()).map(({ key }) => key));
  const keys = waiting.size ? await Promise.all(messages.map(fingerprint)) : [];
  return messages.filter((_, at) => waiting.has(keys[at]));
}

/** The backlog's mail that lies unread where it arrived. The user has dealt with the rest, which is dropped. */
export async function findBacklog() {
  const found = [];
  for (const [folderId, entries] of Map.groupBy(await load(), ({ folderId }) => folderId)) {
    const missing = new Set(entries.map(({ key }) => key));
    const fromDate = new Date(Math.min(...entries.map(({ date }) => date)) - 1000);
    // A folder that is gone, or not open yet, keeps its entries until they are too old.
    const page = await messenger.messages.query({ folderId, fromDate, read: false }).catch(() => null);
    if (!page) continue;
    for await (const message of everyMessage(page)) {
      if (missing.delete(await fingerprint(message))) found.push(message);
    }
    await dropKeys(missing);
  }
  return found;
}
