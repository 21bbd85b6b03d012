// Teaching nbmail. Only the user's own click leads here.

import { refreshButtons } from "./button.js";
import { fileAs } from "./filing.js";
import { ask } from "./host.js";
import { encode } from "./messages.js";
import { notify } from "./notices.js";

const { messenger } = globalThis;

const BATCH_BYTES = 8 * 2 ** 20;
const BATCH_MESSAGES = 200;

/** A batch is flagged and moved only once nbmail has its labels, so a failure leaves mail alone. */
export async function train(messages, label) {
  let learned = 0;
  let unreadable = null;
  for (const batch of batchesOf(messages)) {
    const encoded = new Map();
    for (const message of batch) {
      try {
        encoded.set(message, await encode(message));
      } catch (error) {
        unreadable = error;
      }
    }
    if (!encoded.size) continue;
    const { warning } = await ask({ command: "train", label, messages: [...encoded.values()] });
    if (warning) await notify("nbmail", warning);
    await fileAs(label, [...encoded.keys()]);
    learned += encoded.size;
  }
  if (unreadable && !learned) throw unreadable;
  refreshButtons(await messenger.tabs.query({ type: ["mail", "messageDisplay"] }));
  return { learned, skipped: messages.length - learned };
}

function* batchesOf(messages) {
  let batch = [];
  let bytes = 0;
  for (const message of messages) {
    if (batch.length && (bytes + message.size > BATCH_BYTES || batch.length === BATCH_MESSAGES)) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(message);
    bytes += message.size;
  }
  if (batch.length) yield batch;
}
