// Finds messages by subject and sender. Their text only ever becomes text nodes.
"use strict";

const AT_ONCE = 200;
const [words, found, none, more] = ["words", "found", "none", "more"].map((id) => document.getElementById(id));
const plain = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
const searched = MESSAGES.map((row) => plain(row.slice(1).join(" ")));
let matches = [];

function element(tag, className, ...content) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...content);
  return made;
}

function line([number, day, name, address, subject]) {
  const who = element("span", "who", element("bdi", "", name || address));
  const made = element("a", "", who, element("span", "what", element("bdi", "", subject)), element("time", "", day));
  who.title = address;
  made.href = `${FOLDER}/${Math.floor(number / PAGES_IN_A_FOLDER)}/${number}.html`;
  return made;
}

function showMore() {
  const shown = found.childElementCount;
  found.append(...matches.slice(shown, shown + AT_ONCE).map(line));
  more.hidden = found.childElementCount === matches.length;
}

function search() {
  const wanted = plain(words.value).split(/\s+/).filter(Boolean);
  matches = wanted.length ? MESSAGES.filter((_, place) => wanted.every((word) => searched[place].includes(word))) : [];
  none.hidden = matches.length > 0 || !wanted.length;
  found.replaceChildren();
  showMore();
}

// The words are kept in the address, so that Back returns to the results.
words.addEventListener("input", () => {
  search();
  history.replaceState(null, "", `#${new URLSearchParams({ words: words.value })}`);
});
more.addEventListener("click", showMore);
words.value ||= new URLSearchParams(location.hash.slice(1)).get("words") ?? "";
search();
