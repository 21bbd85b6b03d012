import { displayedMessage } from "../lib/messages.js";
import { numeral, text } from "../lib/text.js";
import { headline, percent } from "../lib/wording.js";
import { byId, element, request } from "./page.js";

const { messenger } = globalThis;

const [tab] = await messenger.tabs.query({ active: true, currentWindow: true });
// Read once, so that a click applies to the message whose evidence is on show.
const message = await displayedMessage(tab.id);
let isTeaching = false;

for (const label of ["spam", "ham"]) byId(label).addEventListener("click", () => teach(label));
// Thunderbird's keys still move through the list, and the popup must not stay open over another message.
messenger.messageDisplay.onMessagesDisplayed.addListener(({ id }, { messages }) => {
  if (id === tab.id && messages[0]?.id !== message?.id) window.close();
});

for (const { name, shortcut } of await messenger.commands.getAll()) {
  if (shortcut) byId(name)?.setAttribute("title", shortcut);
}
if (message) show(await request("explain", { message }));
else byId("headline").textContent = text("selectOne");

async function teach(label) {
  if (isTeaching) return;
  isTeaching = true;
  byId("buttons").ariaBusy = "true";
  if (await request("train", { message, label })) window.close();
  byId("buttons").ariaBusy = "false";
  isTeaching = false;
}

function show(explanation) {
  byId("headline").textContent = explanation ? headline(explanation) : text("noScore");
  byId("buttons").hidden = !explanation;
  if (!explanation) return;

  const { verdict, note, clues } = explanation;
  byId("headline").className = verdict;
  byId("score").textContent = scoreLine(explanation);
  byId("note").textContent = note;
  byId("evidence").hidden = !clues.length;
  const strongest = Math.max(...clues.map(({ share }) => Math.abs(share)));
  listClues("spam-clues", clues.filter(({ share }) => share > 0), strongest);
  listClues("ham-clues", clues.filter(({ share }) => share < 0), strongest);
}

function scoreLine({ score, label }) {
  if (score === null) return text("untaught");
  return label ? text("chanceByOthers", percent(score)) : text("chance", percent(score));
}

function listClues(id, clues, strongest) {
  const rows = clues.map(({ name, share, spam, ham }) => {
    const bar = element("span", { className: "bar" });
    bar.style.width = `${(100 * Math.abs(share)) / strongest}%`;
    const title = `${name}\n${text("seenIn", numeral(spam), numeral(ham))}`;
    return element("li", { title }, element("span", { className: "name", textContent: name }), bar);
  });
  byId(id).replaceChildren(...(rows.length ? rows : [element("li", { className: "quiet" }, text("nothing"))]));
}
