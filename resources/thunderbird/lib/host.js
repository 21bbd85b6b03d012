// The line to nbmail: one process, one request at a time.

import { LANGUAGE } from "./text.js";

const { messenger } = globalThis;

const HOST = "nbmail";
const IDLE_MS = 10_000;
const PATIENCE_MS = 120_000;

/** The host did not start, died or went silent. */
export class HostDown extends Error {}

let port = null;
let waiting = null;
let timer = null;
let queue = Promise.resolve();

export function ask(request) {
  const reply = queue.then(() => exchange(request));
  queue = reply.catch(() => {});
  return reply;
}

async function exchange(request) {
  port ??= connect();
  waiting = Promise.withResolvers();
  hangUpAfter(PATIENCE_MS);
  try {
    port.postMessage({ ...request, language: LANGUAGE });
    const reply = await waiting.promise;
    if (!reply.ok) throw new Error(reply.error);
    return reply;
  } finally {
    waiting = null;
    // Starting Python costs more than scoring, so the process stays for the next message.
    hangUpAfter(IDLE_MS);
  }
}

function connect() {
  const opened = messenger.runtime.connectNative(HOST);
  opened.onMessage.addListener((reply) => waiting?.resolve(reply));
  opened.onDisconnect.addListener(() => drop(opened.error?.message ?? "The host stopped."));
  return opened;
}

function hangUpAfter(delay) {
  clearTimeout(timer);
  timer = setTimeout(() => {
    port?.disconnect();
    drop("The host did not answer.");
  }, delay);
}

function drop(reason) {
  port = null;
  waiting?.reject(new HostDown(reason));
}
