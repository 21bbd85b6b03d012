// Listeners are added at the top level, so that Thunderbird can wake this page for them.
// None learns from the junk flag: a change does not say whether the user or a filter made it.

import { refreshButtons } from "./lib/button.js";
import { ask } from "./lib/host.js";
import { filterBacklog, filterNewMail } from "./lib/incoming.js";
import { explain } from "./lib/messages.js";
import { onMessageUpdated, onMessagesMoved } from "./lib/overruling.js";
import { addMenu, onKey, onMenuClicked } from "./lib/selection.js";
import { train } from "./lib/training.js";
import { describeFailure } from "./lib/wording.js";

const { messenger } = globalThis;

// The pages leave their work to this one, because a popup closes when its message moves.
const REQUESTS = {
  ping: () => ask({ command: "ping" }).finally(() => void filterBacklog()),
  explain: ({ message }) => explain(message),
  train: ({ message, label }) => train([message], label),
};

messenger.runtime.onMessage.addListener((request) =>
  REQUESTS[request.command](request).catch((error) => ({ failure: describeFailure(error) })),
);
messenger.messages.onNewMailReceived.addListener(filterNewMail, true);
messenger.messages.onUpdated.addListener(onMessageUpdated);
messenger.messages.onMoved.addListener(onMessagesMoved);
messenger.alarms.onAlarm.addListener(filterBacklog);
messenger.runtime.onStartup.addListener(filterBacklog);
messenger.messageDisplay.onMessagesDisplayed.addListener((tab) => refreshButtons([tab]));
messenger.menus.onClicked.addListener(onMenuClicked);
messenger.commands.onCommand.addListener(onKey);
messenger.runtime.onStartup.addListener(addMenu);
addMenu();
