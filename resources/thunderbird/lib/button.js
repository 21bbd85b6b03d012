// The score on the message view's button.

import { displayedMessage, explain } from "./messages.js";
import { text } from "./text.js";
import { describeFailure, headline, percent } from "./wording.js";

const { messenger } = globalThis;

// Holding an arrow key shows many messages, and only a tab's latest is worth scoring.
const staleTabs = new Set();
let isWorking = false;

export async function refreshButtons(tabs) {
  for (const { id } of tabs) {
    staleTabs.add(id);
    show(id, { label: null, title: null });
  }
  if (isWorking) return;
  isWorking = true;
  for (const tabId of staleTabs) {
    staleTabs.delete(tabId);
    const face = await faceFor(tabId);
    if (face && !staleTabs.has(tabId)) show(tabId, face);
  }
  isWorking = false;
}

async function faceFor(tabId) {
  try {
    const message = await displayedMessage(tabId);
    if (!message) return null;
    const explanation = await explain(message);
    return { label: labelFor(explanation), title: text("buttonTitle", headline(explanation)) };
  } catch (error) {
    return { label: text("noScore"), title: describeFailure(error).problem };
  }
}

function labelFor({ verdict, score, label }) {
  if (label) return text(`buttonMarked_${label}`);
  if (score === null) return text("noScoreYet");
  return verdict === "unsure" ? text("buttonUnsure", percent(score)) : text("buttonScore", percent(score));
}

function show(tabId, { label, title }) {
  // The tab may have been closed meanwhile.
  messenger.messageDisplayAction.setLabel({ tabId, label }).catch(() => {});
  messenger.messageDisplayAction.setTitle({ tabId, title }).catch(() => {});
}
