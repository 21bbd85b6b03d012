// Which folders are filtered, and where spam may go.

import { loadSettings } from "./settings.js";

const { messenger } = globalThis;

export const OWN_FOLDER = "nbmail spam";

const NOT_MAIL = ["nntp", "rss"];
const OUTGOING_OR_DELETED = ["sent", "drafts", "templates", "outbox", "trash"];

export const isMailAccount = (account) => Boolean(account) && !NOT_MAIL.includes(account.type);

/** Parents count, because a deleted folder lives on under Trash. */
async function isWithin(folder, uses) {
  const parents = await messenger.folders.getParentFolders(folder.id);
  return [folder, ...parents].some(({ specialUse }) => specialUse?.some((use) => uses.includes(use)));
}

export async function isFiltered(folder) {
  const account = await messenger.accounts.get(folder.accountId);
  return isMailAccount(account) && !(await isWithin(folder, [...OUTGOING_OR_DELETED, "junk"]));
}

export async function holdsSpam(folder) {
  const { moveSpam, spamFolders } = await loadSettings();
  const isChosen = moveSpam && folder.id === spamFolders[folder.accountId];
  return isChosen || folder.name === OWN_FOLDER || isWithin(folder, ["junk"]);
}

/** The folders of an account that may hold spam. */
export async function spamFolderChoices(accountId, narrowing = {}) {
  const query = { accountId, canAddMessages: true, isRoot: false, isVirtual: false, ...narrowing };
  const choices = [];
  for (const folder of await messenger.folders.query(query)) {
    if (!folder.specialUse.includes("inbox") && !(await isWithin(folder, OUTGOING_OR_DELETED))) choices.push(folder);
  }
  return choices;
}

/** The chosen folder while it is still there, else nbmail's own. */
export async function spamFolder(accountId, chosenId) {
  const chosen = chosenId && (await spamFolderChoices(accountId)).find(({ id }) => id === chosenId);
  if (chosen) return chosen;
  // Found by name, because some servers put every new folder under the Inbox.
  const [own] = await spamFolderChoices(accountId, { name: OWN_FOLDER });
  if (own) return own;
  const { rootFolder } = await messenger.accounts.get(accountId);
  return messenger.folders.create(rootFolder.id, OWN_FOLDER);
}

export async function inboxOf(accountId) {
  const [inbox] = await messenger.folders.query({ accountId, specialUse: ["inbox"] });
  return inbox;
}
