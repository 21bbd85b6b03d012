const { messenger } = globalThis;

// `spamFolders` maps an account to the folder chosen for it, so mail never crosses to another account.
const DEFAULTS = { moveSpam: false, spamFolders: {}, tagCategories: false };

export const loadSettings = () => messenger.storage.local.get(DEFAULTS);
export const saveSettings = (changes) => messenger.storage.local.set(changes);
