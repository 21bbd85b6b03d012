// deno-lint-ignore-file no-undef -- Marionette's sandbox supplies Services, Ci and the like.
// Runs with Thunderbird's own privileges. driver.py calls one of `steps` at a time.

const { MailServices } = ChromeUtils.importESModule("resource:///modules/MailServices.sys.mjs");
const ID = "nbmail@nbmail.invalid";
const main = Services.wm.getMostRecentWindow("mail:3pane");
const tabmail = main.document.getElementById("tabmail");
const pane = () => tabmail.tabInfo[0].chromeBrowser.contentWindow;
const root = () => MailServices.accounts.localFoldersServer.rootFolder.QueryInterface(Ci.nsIMsgLocalMailFolder);
const imapServer = (user) => MailServices.accounts.findServer(user, "127.0.0.1", "imap");
const extension = () => WebExtensionPolicy.getByID(ID).extension;
const button = () => tabmail.currentAboutMessage.document.querySelector("[id$='-messageDisplayAction-toolbarbutton']");

/** "Inbox" is one of the Local Folders, and "lin/INBOX" belongs to the IMAP user lin. */
function folderNamed(path) {
  const [name, user] = path.split("/").reverse();
  if (!user) return root().getChildNamed(name).QueryInterface(Ci.nsIMsgLocalMailFolder);
  return imapServer(user).rootFolder.subFolders.find(({ URI }) => decodeURI(URI).endsWith(`/${name}`));
}

/** A message is named by its subject or its Message-ID. */
function headersOf(path, names) {
  return [...folderNamed(path).messages].filter(({ subject, messageId }) =>
    names.includes(subject) || names.includes(messageId)
  );
}

/** Calls `start` with a listener, and waits until that hears of the end. */
function finished(start) {
  return new Promise((resolve, reject) => {
    const stop = (status) => (status ? reject(new Error(`Status ${status.toString(16)}`)) : resolve());
    start({
      QueryInterface: ChromeUtils.generateQI(["nsIUrlListener", "nsIMsgCopyServiceListener"]),
      OnStartRunningUrl() {},
      OnStopRunningUrl: (_url, status) => stop(status),
      onStartCopy() {},
      onProgress() {},
      setMessageKey() {},
      onStopCopy: stop,
    });
  });
}

function pageNamed(name) {
  return [...extension().views].find((view) => view.uri.filePath === `/pages/${name}.html`)?.xulBrowser;
}

function recordNotifications() {
  main.notificationsSeen = [];
  const recorder = {
    QueryInterface: ChromeUtils.generateQI(["nsIAlertsService"]),
    showAlert: ({ title, text }) => main.notificationsSeen.push(`${title}: ${text}`),
    closeAlert() {},
  };
  const factory = { createInstance: (iid) => recorder.QueryInterface(iid) };
  Components.manager
    .QueryInterface(Ci.nsIComponentRegistrar)
    .registerFactory(Services.uuid.generateUUID(), "", "@mozilla.org/alerts-service;1", factory);
}

const steps = {
  isReady: () => Boolean(main.gMailInit.delayedStartupFinished && pane().threadTree),

  setUp() {
    MailServices.accounts.createLocalMailAccount();
    const { Inbox, SentMail, Junk } = Ci.nsMsgFolderFlags;
    for (const [name, flag] of Object.entries({ Inbox, Sent: SentMail, Junk, Lists: 0, Held: 0 })) {
      root().createLocalSubfolder(name).setFlag(flag);
    }
  },

  recordNotifications,
  quit: () => void main.setTimeout(() => Services.startup.quit(Ci.nsIAppStartup.eForceQuit), 100),

  async addImapAccount(user, port, store) {
    const login = Cc["@mozilla.org/login-manager/loginInfo;1"].createInstance(Ci.nsILoginInfo);
    login.init("imap://127.0.0.1", null, "imap://127.0.0.1", user, "secret", "", "");
    await Services.logins.addLoginAsync(login);
    Services.prefs.setCharPref("mail.serverDefaultStoreContractID", `@mozilla.org/msgstore/${store};1`);
    const server = MailServices.accounts.createIncomingServer(user, "127.0.0.1", "imap");
    server.port = port;
    const account = MailServices.accounts.createAccount();
    account.addIdentity(MailServices.accounts.createIdentity());
    account.incomingServer = server;
  },

  hasFolder: (path) => Boolean(folderNamed(path)),
  pathOf: (path) => folderNamed(path).filePath.path,

  /** False if it must be tried again: a folder that is busy with an earlier move drops the listener. */
  fetchHeaders(path) {
    const folder = folderNamed(path).QueryInterface(Ci.nsIMsgImapMailFolder);
    const fetched = finished((listener) => folder.updateFolderWithListener(null, listener)).then(() => true);
    return Promise.race([fetched, new Promise((resolve) => main.setTimeout(() => resolve(false), 1000))]);
  },

  download: (path) => finished((listener) => folderNamed(path).downloadAllForOffline(listener, null)),
  compact: (path) => finished((listener) => folderNamed(path).compact(listener, null)),
  repair: (path) => pane().folderPane.rebuildFolderSummary(folderNamed(path)),

  /** Copies a folder's files and returns its listing. It never yields, so no late flag can come between the two. */
  snapshot(path, destination, savesIndex) {
    const folder = folderNamed(path);
    if (savesIndex) folder.msgDatabase.commit(Ci.nsMsgDBCommitType.kLargeCommit);
    const target = Cc["@mozilla.org/file/local;1"].createInstance(Ci.nsIFile);
    target.initWithPath(destination);
    folder.summaryFile.copyTo(target, "Box.msf");
    folder.filePath.copyTo(target, "Box");
    return steps.listing(path);
  },

  showDeletedMail(user) {
    imapServer(user).QueryInterface(Ci.nsIImapIncomingServer).deleteModel = Ci.nsMsgImapDeleteModels.IMAPDelete;
  },

  remove: (path, names) => folderNamed(path).deleteMessages(headersOf(path, names), null, true, false, null, false),

  move: (path, names, target) =>
    finished((listener) =>
      MailServices.copy.copyMessages(
        folderNamed(path), headersOf(path, names), folderNamed(target), true, listener, null, false,
      ),
    ),

  mark(path, subject, how) {
    const [folder, headers] = [folderNamed(path), headersOf(path, [subject])];
    ({
      seen: () => folder.markMessagesRead(headers, true),
      starred: () => folder.markMessagesFlagged(headers, true),
      answered: () => folder.addMessageDispositionState(headers[0], Ci.nsIMsgFolder.nsMsgDispositionState_Replied),
      forwarded: () => folder.addMessageDispositionState(headers[0], Ci.nsIMsgFolder.nsMsgDispositionState_Forwarded),
      junk: () => folder.setJunkScoreForMessages(headers, 100, "user", -1),
    })[how]();
  },

  /** Subject → the names of its flags. */
  listing(path) {
    const { Read, Replied, Marked, Forwarded, IMAPDeleted } = Ci.nsMsgMessageFlags;
    const masks = { ANSWERED: Replied, DELETED: IMAPDeleted, FORWARDED: Forwarded, SEEN: Read, STARRED: Marked };
    const flagsOf = (header) => [
      ...Object.keys(masks).filter((name) => header.flags & masks[name]),
      ...(header.getStringProperty("junkscore") === "100" ? ["JUNK"] : []),
    ];
    return Object.fromEntries([...folderNamed(path).messages].map((header) => [header.subject, flagsOf(header).sort()]));
  },

  /** A message filter that sets the junk status of mail with that Message-ID to Not Junk. */
  addNotJunkFilter(path, id) {
    const filters = folderNamed(path).server.getFilterList(null);
    const filter = filters.createFilter(id);
    filters.parseCondition(filter, `AND ("Message-ID",contains,${id})`);
    filter.appendAction(Object.assign(filter.createAction(), { type: Ci.nsMsgFilterAction.JunkScore, junkScore: 0 }));
    filter.enabled = true;
    filters.insertFilterAt(0, filter);
  },

  /** The path of each of the Local Folders but the `known` ones → its subjects. */
  async readNewFolders(known) {
    const pathOf = (folder) => (folder.parent.isServer ? folder.name : `${pathOf(folder.parent)}/${folder.name}`);
    const below = (folder) => folder.subFolders.flatMap((child) => [child, ...below(child)]);
    const { Trash, Queue } = Ci.nsMsgFolderFlags;
    const found = {};
    for (const folder of below(root())) {
      if (known.includes(folder.name) || folder.isSpecialFolder(Trash | Queue)) continue;
      await finished((listener) => folder.QueryInterface(Ci.nsIMsgLocalMailFolder).parseFolder(null, listener));
      found[pathOf(folder)] = [...folder.messages].map(({ subject }) => subject);
    }
    return found;
  },

  deliver(name, texts) {
    folderNamed(name).addMessageBatch(texts);
  },

  /** Message-ID → [folder, junk score]. The score is "" where nothing has set it. */
  mail: (user) =>
    Object.fromEntries(
      (user ? imapServer(user).rootFolder : root()).descendants.flatMap((folder) =>
        [...folder.messages].map((header) => [header.messageId, [folder.name, header.getStringProperty("junkscore")]]),
      ),
    ),

  tags: () => MailServices.tags.getAllTags().map(({ key }) => key),
  tagNames: (path) =>
    Object.fromEntries(
      [...folderNamed(path).messages].map((header) => {
        const keys = header.getStringProperty("keywords").split(" ");
        return [header.messageId, MailServices.tags.getAllTags().flatMap(({ key, tag }) => (keys.includes(key) ? tag : []))];
      }),
    ),
  notifications: () => main.notificationsSeen,
  backgroundState: () => extension().backgroundState,
  unloadBackground: () => extension().terminateBackground({ disableResetIdleForTest: true }),

  showFolder(name) {
    tabmail.switchToTab(0);
    pane().displayFolder(folderNamed(name).URI);
  },

  select(ids) {
    const { gDBView, gFolder, threadTree } = pane();
    const rows = ids.map((id) => gDBView?.findIndexOfMsgHdr(gFolder.msgDatabase.getMsgHdrForMessageID(id), true));
    if (!rows.every((row) => row < gDBView?.rowCount)) return false;
    threadTree.selectedIndices = rows;
    return true;
  },

  /** Each call goes one step further, and the last one returns true. */
  chooseFromMenu(title) {
    const { document, threadTree, MouseEvent } = pane();
    const menu = document.getElementById("mailContext");
    const item = [...menu.querySelectorAll("[id^='nbmail']")].find(({ label }) => label === title);
    if (menu.state === "closed") {
      const row = threadTree.getRowAtIndex(threadTree.selectedIndex);
      threadTree.scrollToIndex(threadTree.selectedIndex, true);
      row?.dispatchEvent(new MouseEvent("contextmenu", { bubbles: true, cancelable: true, button: 2 }));
    } else if (item?.parentNode.state === "open") {
      item.parentNode.activateItem(item);
      return true;
    } else if (menu.state === "open") {
      item?.closest("menu").openMenu(true);
    }
    return false;
  },

  buttonLabel: () => button()?.getAttribute("label"),
  openPopup: () => button().click(),
  closePopup: () => pageNamed("popup").closest("panel").hidePopup(),
  openOptions: () => void main.openAddonsMgr(`addons://detail/${encodeURIComponent(ID)}/preferences`),
  closeOptions: () => tabmail.closeOtherTabs(0),
  hasPage: (name) => Boolean(pageNamed(name)),

  /** The add-on's pages live in another process, which Marionette's actor can reach. */
  inPage(name, script) {
    const actor = pageNamed(name)?.browsingContext.currentWindowGlobal.getActor("MarionetteCommands");
    return actor?.executeScript(script, [], { sandboxName: "default", newSandbox: true });
  },
};

const [name, values, finish] = arguments;
Promise.try(() => steps[name](...values)).then(
  (value) => finish({ value: value ?? null }),
  (error) => finish({ error: `${error}\n${error.stack}` }),
);
