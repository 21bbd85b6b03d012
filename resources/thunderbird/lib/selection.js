// Teaching from the selection: the message list's context menu, and the keys.

import { everyMessage } from "./messages.js";
import { notify, warn } from "./notices.js";
import { countedText, text } from "./text.js";
import { train } from "./training.js";

const { messenger } = globalThis;

export function addMenu() {
  for (const [id, title] of Object.entries({ spam: text("menuSpam"), ham: text("menuHam") })) {
    // The items may have outlived this page; reading lastError accepts that.
    messenger.menus.create({ id, title, contexts: ["message_list"] }, () => void messenger.runtime.lastError);
  }
}

export const onMenuClicked = ({ menuItemId, selectedMessages }) => learn(selectedMessages, menuItemId);

/** The keys are needed because Thunderbird gives a popup the keyboard only after a click in it. */
export async function onKey(label, tab) {
  if (tab?.type === "mail") await learn(await messenger.mailTabs.getSelectedMessages(tab.id), label);
  if (tab?.type === "messageDisplay") await learn(await messenger.messageDisplay.getDisplayedMessages(tab.id), label);
}

async function learn(page, label) {
  try {
    // Every page is read first, because moving messages would change the list.
    const { learned, skipped } = await train(await Array.fromAsync(everyMessage(page)), label);
    if (learned + skipped > 1) {
      const rest = skipped ? `\n${countedText("unread", skipped)}` : "";
      await notify("nbmail", countedText(`learned_${label}`, learned) + rest);
    }
  } catch (error) {
    await warn(text("learningFailed"), error);
  }
}
