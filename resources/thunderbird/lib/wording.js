// Words that the button, the notifications and the pages share.

import { HostDown } from "./host.js";

export const LABELS = { spam: "spam", ham: "not spam" };
const VERDICTS = { spam: "Looks like spam", unsure: "Unsure", ham: "Looks like good mail" };

export function headline({ verdict, score, label }) {
  if (label) return `You marked this as ${LABELS[label]}`;
  return score === null ? "No score yet" : VERDICTS[verdict];
}

/** Never 0% or 100%: the model is not certain. */
export function percent(score) {
  if (score < 0.01) return "<1%";
  return score > 0.99 ? ">99%" : `${Math.round(score * 100)}%`;
}

export const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;

/** Plain data, which can be sent to a page. */
export function describeFailure(error) {
  const isHostDown = error instanceof HostDown;
  return { isHostDown, problem: isHostDown ? "Thunderbird cannot reach nbmail." : error.message };
}
