// Words that the button, the notifications and the pages share.

import { HostDown } from "./host.js";
import { text } from "./text.js";

export function headline({ verdict, score, label }) {
  if (label) return text(`marked_${label}`);
  return score === null ? text("noScoreYet") : text(`verdict_${verdict}`);
}

/** Never 0% or 100%: the model is not certain. */
export function percent(score) {
  if (score < 0.01) return "<1%";
  return score > 0.99 ? ">99%" : `${Math.round(score * 100)}%`;
}

/** Plain data, which can be sent to a page. */
export function describeFailure(error) {
  const isHostDown = error instanceof HostDown;
  return { isHostDown, problem: isHostDown ? text("hostDown") : error.message };
}
