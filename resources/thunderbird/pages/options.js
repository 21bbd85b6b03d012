import { OWN_FOLDER, isMailAccount, spamFolderChoices } from "../lib/folders.js";
import { loadSettings, saveSettings } from "../lib/settings.js";
import { counted } from "../lib/wording.js";
import { byId, element, request } from "./page.js";

const { Option, messenger } = globalThis;

const { moveSpam, spamFolders, tagCategories } = await loadSettings();
const [move, folders, tag] = [byId("move"), byId("folders"), byId("tag")];

move.checked = moveSpam;
folders.disabled = !moveSpam;
move.addEventListener("change", () => {
  folders.disabled = !move.checked;
  saveSettings({ moveSpam: move.checked });
});
tag.checked = tagCategories;
tag.addEventListener("change", () => saveSettings({ tagCategories: tag.checked }));
byId("check").addEventListener("click", checkHost);
checkHost();
for (const account of (await messenger.accounts.list()).filter(isMailAccount)) {
  folders.append(await chooserFor(account));
}
for (const { shortcut, description } of await messenger.commands.getAll()) {
  byId("keys").append(element("dt", {}, shortcut || "No key"), element("dd", {}, description));
}

async function checkHost() {
  byId("status").textContent = "Checking…";
  const reply = await request("ping");
  byId("status").textContent = reply
    ? `Connected to nbmail ${reply.version}, which has learned from ${counted(reply.labels, "message")}.`
    : "";
}

async function chooserFor({ id, name }) {
  const select = element("select", {}, new Option(`${OWN_FOLDER} (default)`, ""));
  for (const folder of await spamFolderChoices(id)) {
    if (folder.name === OWN_FOLDER) continue;
    const warning = folder.specialUse.includes("junk") ? " (may be emptied)" : "";
    select.add(new Option((await pathOf(folder)) + warning, folder.id, false, folder.id === spamFolders[id]));
  }
  select.addEventListener("change", () => {
    spamFolders[id] = select.value;
    saveSettings({ spamFolders });
  });
  return element("label", {}, element("span", {}, name), select);
}

/** From names, because a folder's `path` may be in the server's encoding. */
async function pathOf(folder) {
  const parents = (await messenger.folders.getParentFolders(folder.id)).filter(({ isRoot }) => !isRoot);
  return [...parents.reverse(), folder].map(({ name }) => name).join(" / ");
}
