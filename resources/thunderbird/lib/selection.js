// Teaching from the selection: the message list's context menu, and the keys.

import { everyMessage } from "./messages.js";
import { notify, warn } from "./notices.js";
import { train } from "./training.js";
import { LABELS, counted } from "./wording.js";

const { messenger } = globalThis;

export function addMenu() {
  for (const [id, title] of Object.entries({ spam: "Learn as &Spam", ham: "Learn as &Not Spam" })) {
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
      const rest = skipped ? ` ${counted(skipped, "message")} could not be read.` : "";
      await notify("nbmail", `Learned ${counted(learned, "message")} as ${LABELS[label]}.${rest}`);
    }
  } catch (error) {
    await warn("nbmail could not finish learning", error);
  }
}
