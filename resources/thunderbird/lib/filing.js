// Filing spam and good mail: set the junk flag, and move it within its account.

import { OWN_FOLDER, inboxOf, spamFolder } from "./folders.js";
import { loadSettings } from "./settings.js";
import { settle } from "./settled.js";

const { messenger } = globalThis;

/** Flagging comes first, because a move gives a message a new id. */
export async function fileAs(label, messages) {
  const stored = messages.filter((message) => !message.external);
  await settle(stored);
  for (const { id } of stored) await messenger.messages.update(id, { junk: label === "spam" });

  const settings = await loadSettings();
  for (const group of Map.groupBy(stored, (message) => message.folder.id).values()) {
    const { folder } = group[0];
    const target = await (label === "spam" ? awayFrom(folder, settings) : backFrom(folder, settings));
    if (target && target.id !== folder.id) {
      await messenger.messages.move(group.map(({ id }) => id), target.id);
    }
  }
}

function awayFrom({ accountId }, { moveSpam, spamFolders }) {
  return moveSpam ? spamFolder(accountId, spamFolders[accountId]) : null;
}

function backFrom({ accountId, id, name }, { moveSpam, spamFolders }) {
  const holdsSpam = name === OWN_FOLDER || (moveSpam && id === spamFolders[accountId]);
  return holdsSpam ? inboxOf(accountId) : null;
}
