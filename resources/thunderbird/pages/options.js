import { OWN_FOLDER, isMailAccount, spamFolderChoices } from "../lib/folders.js";
import { loadSettings, saveSettings } from "../lib/settings.js";
import { countedText, text } from "../lib/text.js";
import { byId, element, request } from "./page.js";

const { Option, messenger } = globalThis;

const { moveSpam, spamFolders, tagCategories } = await loadSettings();
const [move, folders, tag] = [byId("move"), byId("folders"), byId("tag")];

folders.ariaLabel = text("spamFolders");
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
  byId("keys").append(element("dt", {}, shortcut || text("noKey")), element("dd", {}, description));
}

async function checkHost() {
  byId("status").textContent = text("checking");
  const reply = await request("ping");
  byId("status").textContent = reply ? countedText("connected", reply.labels, reply.version) : "";
}

async function chooserFor({ id, name }) {
  const select = element("select", {}, new Option(text("defaultFolder", OWN_FOLDER), ""));
  for (const folder of await spamFolderChoices(id)) {
    if (folder.name === OWN_FOLDER) continue;
    const path = await pathOf(folder);
    const title = folder.specialUse.includes("junk") ? text("emptiedFolder", path) : path;
    select.add(new Option(title, folder.id, false, folder.id === spamFolders[id]));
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
