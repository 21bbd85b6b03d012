const { messenger } = globalThis;

// `spamFolders` maps an account to the folder chosen for it, so mail never crosses to another account.
const DEFAULTS = { moveSpam: false, spamFolders: {} };

export const loadSettings = () => messenger.storage.local.get(DEFAULTS);
export const saveSettings = (changes) => messenger.storage.local.set(changes);
