// Scoring new mail, at once or when the host is back.

import { addToBacklog, backlogged, dropFromBacklog, findBacklog, renewBacklog } from "./backlog.js";
import { fileAs } from "./filing.js";
import { holdsSpam, isFiltered } from "./folders.js";
import { HostDown, ask } from "./host.js";
import { everyMessage, obstacleTo, score } from "./messages.js";
import { allClear, warnOnce } from "./notices.js";
import { notOverruled } from "./overruling.js";
import { loadSettings } from "./settings.js";
import { isSettled, settle } from "./settled.js";
import { tagWithCategory } from "./tagging.js";
import { text } from "./text.js";

const { messenger } = globalThis;

const BATCH_MESSAGES = 50;

let queue = Promise.resolve();

/** Work waits its turn, so that one message is in memory at a time. */
function inTurn(work) {
  queue = queue.then(work).catch(console.error);
  return queue;
}

export const filterNewMail = (folder, page) => inTurn(() => receive(folder, page));
export const filterBacklog = () => inTurn(catchUp);

async function receive(folder, page) {
  const messages = await Array.fromAsync(everyMessage(page));
  // Mail that leaves a spam folder has been rescued, and mail that arrives twice has been moved.
  if (await holdsSpam(folder)) return settle(messages);
  await settle(await backlogged(messages));
  if (!(await isFiltered(folder))) return;

  const readable = messages.filter((message) => !obstacleTo(message));
  await addToBacklog(readable);
  const failure = await filter(readable);
  if (failure) return warnOnce(text("filteringFailed"), failure);
  await allClear();
  await catchUp();
}

/** Fails in silence, since the user was warned when the mail came. */
async function catchUp() {
  if (!(await renewBacklog())) return;
  const isHostUp = await ask({ command: "ping" }).then(Boolean, () => false);
  if (isHostUp && !(await filter(await findBacklog()))) await allClear();
}

/** Returns the last failure, or null. What failed stays in the backlog. */
async function filter(messages) {
  const { tagCategories } = await loadSettings();
  let failure = null;
  for (let start = 0; start < messages.length && !(failure instanceof HostDown); start += BATCH_MESSAGES) {
    const [done, spam] = [[], []];
    for (const message of messages.slice(start, start + BATCH_MESSAGES)) {
      try {
        if (!(await isSettled(message))) {
          if ((await score(message)).verdict === "spam") spam.push(message);
          else if (tagCategories) await tagWithCategory(message);
        }
        done.push(message);
      } catch (error) {
        // It is no failure if the user or a filter took the message away meanwhile.
        if (await isStillThere(message)) failure = error;
        else done.push(message);
        if (failure instanceof HostDown) break;
      }
    }
    try {
      await fileAs("spam", await notOverruled(spam));
      await dropFromBacklog(done);
    } catch (error) {
      failure ??= error;
    }
  }
  return failure;
}

const isStillThere = ({ id }) => messenger.messages.get(id).then(Boolean, () => false);
