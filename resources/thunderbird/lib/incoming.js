// Scoring new mail.

import { fileAs } from "./filing.js";
import { isFiltered } from "./folders.js";
import { HostDown } from "./host.js";
import { everyMessage, obstacleTo, score } from "./messages.js";
import { allClear, warnOnce } from "./notices.js";

const { messenger } = globalThis;

let queue = Promise.resolve();

/** Deliveries wait their turn, so that one message is in memory at a time. */
export function filterNewMail(folder, page) {
  queue = queue.then(() => filter(folder, page)).catch(console.error);
  return queue;
}

async function filter(folder, page) {
  const messages = await Array.fromAsync(everyMessage(page));
  if (!(await isFiltered(folder))) return;

  let failure = null;
  for (const message of messages.filter((message) => !obstacleTo(message))) {
    try {
      const { verdict } = await score(message);
      if (verdict === "spam") await fileAs("spam", [message]);
    } catch (error) {
      // It is no failure if the user or a filter took the message away meanwhile.
      if (await isStillThere(message)) failure = error;
      if (failure instanceof HostDown) break;
    }
  }
  await (failure ? warnOnce("nbmail could not filter new mail", failure) : allClear());
}

const isStillThere = ({ id }) => messenger.messages.get(id).then(Boolean, () => false);
