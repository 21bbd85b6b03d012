// Desktop notifications.

import { text } from "./text.js";
import { describeFailure } from "./wording.js";

const { messenger } = globalThis;

export function notify(title, message) {
  return messenger.notifications.create({ type: "basic", iconUrl: "/nbmail.svg", title, message });
}

export function warn(title, error) {
  const { problem, isHostDown } = describeFailure(error);
  return notify(title, isHostDown ? text("hostAdvice") : problem);
}

/** Once until `allClear`. That is kept in session storage, because this page is unloaded when idle. */
export async function warnOnce(title, error) {
  const { hasWarned } = await messenger.storage.session.get("hasWarned");
  if (hasWarned) return;
  await messenger.storage.session.set({ hasWarned: true });
  await warn(title, error);
}

export const allClear = () => messenger.storage.session.remove("hasWarned");
