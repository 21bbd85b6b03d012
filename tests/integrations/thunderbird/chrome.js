// deno-lint-ignore-file no-undef -- Marionette's sandbox supplies Services, Ci and the like.
// Runs with Thunderbird's own privileges. driver.py calls one of `steps` at a time.

const { MailServices } = ChromeUtils.importESModule("resource:///modules/MailServices.sys.mjs");
const ID = "nbmail@nbmail.invalid";
const main = Services.wm.getMostRecentWindow("mail:3pane");
const tabmail = main.document.getElementById("tabmail");
const pane = () => tabmail.tabInfo[0].chromeBrowser.contentWindow;
const root = () => MailServices.accounts.localFoldersServer.rootFolder.QueryInterface(Ci.nsIMsgLocalMailFolder);
const folderNamed = (name) => root().getChildNamed(name).QueryInterface(Ci.nsIMsgLocalMailFolder);
const extension = () => WebExtensionPolicy.getByID(ID).extension;
const button = () => tabmail.currentAboutMessage.document.querySelector("[id$='-messageDisplayAction-toolbarbutton']");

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
    recordNotifications();
  },

  deliver(name, texts) {
    folderNamed(name).addMessageBatch(texts);
  },

  /** Message-ID → [folder, junk score]. The score is "" where nothing has set it. */
  mail: () =>
    Object.fromEntries(
      root().descendants.flatMap((folder) =>
        [...folder.messages].map((header) => [header.messageId, [folder.name, header.getStringProperty("junkscore")]]),
      ),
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
