// What the popup and the options page share.

import { LANGUAGE, text } from "../lib/text.js";

const { document, messenger } = globalThis;

document.documentElement.lang = LANGUAGE;
for (const holder of document.querySelectorAll("[data-text]")) holder.append(text(holder.dataset.text));

export const byId = (id) => document.getElementById(id);

/** Strings become text nodes, so mail never turns into markup. */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** The background page's answer, or null once its failure is on show. */
export async function request(command, details) {
  const reply = await messenger.runtime.sendMessage({ command, ...details });
  byId("failure").replaceChildren(...(reply.failure ? advice(reply.failure) : []));
  return reply.failure ? null : reply;
}

function advice({ problem, isHostDown }) {
  if (!isHostDown) return [element("p", {}, problem)];
  return [
    element("p", {}, element("strong", {}, problem), " ", text("hostAdvice")),
    element("p", {}, text("hostCommand")),
    element("code", {}, "nbmail connect thunderbird"),
    element("p", { className: "quiet" }, text("hostSandboxes")),
  ];
}
