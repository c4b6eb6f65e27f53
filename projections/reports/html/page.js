"use strict";
const PAGE = 6;
const FOLDERS = ["proposed", "pending", "active", "completed", "cancelled"];
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const scopes = new Map(data.scopes.map((scope) => [scope.name, scope]));
const searchable = data.scopes.map((scope) => [scope.name, scope.title, scope.events].join(" ").toLowerCase());

// Strings become text nodes here, and nothing on this page is built from markup.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.map((child) => child ?? ""));
  return made;
}

// Long lists are drawn a page at a time, so the page stays quick at any size.
function paged(items, draw, size = PAGE) {
  const more = element("button", { className: "more" }, `${items.length - size} more`);
  more.onclick = () => more.replaceWith(...paged(items.slice(size), draw, 100));
  return [...items.slice(0, size).map(draw), ...(items.length > size ? [more] : [])];
}

function card(name, style, title, note) {
  const parts = [element("span", {}, title), element("small", {}, note)];
  return element("button", { className: `card ${style}`, onclick: () => showTimeline(name) }, ...parts);
}

function scopeCard(scope) {
  const age = scope.days < 1 ? `${Math.round(scope.days * 24)}h` : `${Math.round(scope.days)}d`;
  return card(scope.name, scope.status, scope.title, [scope.status, age, scope.holder].filter(Boolean).join(" · "));
}

function findingCard(finding) {
  const events = finding.events.map((id) => id.slice(0, 12)).join(" ");
  const closed = finding.acknowledged && `acknowledged by ${finding.acknowledged.actor}: ${finding.acknowledged.reason}`;
  const standing = closed || (finding.status === "mended" && "mended");
  const note = [finding.at.slice(0, 10), finding.actor, finding.stream, events, standing].filter(Boolean).join(" · ");
  return card(finding.stream, standing ? "cancelled" : "failed", finding.message, note);
}

function showBoard() {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  const found = data.scopes.filter((_, index) => words.every((word) => searchable[index].includes(word)));
  const columns = FOLDERS.map((folder) => {
    const own = found.filter((scope) => scope.folder === folder);
    return element("div", {}, element("h3", {}, `${folder} (${own.length})`), ...paged(own, scopeCard));
  });
  byId("board").replaceChildren(...columns);
}

function showTimeline(name) {
  const scope = scopes.get(name);
  if (!scope) return;
  const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const rows = [row("th", ["When", "What", "Who", "Detail", "Event"]), ...scope.events.map((each) => row("td", each))];
  const parts = [element("h2", {}, scope.title), element("small", {}, scope.name), element("table", {}, ...rows)];
  byId("timeline").lastElementChild.replaceChildren(...parts);
  byId("timeline").showModal();
}

function showFindings() {
  const groups = Object.entries(data.kinds).flatMap(([kind, meaning]) => {
    const own = data.findings.filter((finding) => finding.kind === kind);
    const summary = element("summary", {}, element("b", {}, `${own.length} ${kind}`), `: ${meaning}`);
    return own.length ? [element("details", {}, summary, ...paged(own, findingCard))] : [];
  });
  byId("findings").append(...(groups.length ? groups : [element("p", { className: "none" }, "None.")]));
}

for (const [label, value] of Object.entries(data.tiles)) {
  byId("tiles").append(element("div", {}, element("dt", {}, label), element("dd", {}, value.toLocaleString("en"))));
}
const refusals = Object.entries(data.gates.refusals).map(([rule, count]) => `${rule} ${count}`).join(", ") || "none";
byId("gates").append(`Refusals: ${refusals}. Steals: ${data.gates.steals}. Forced promotions: ${data.gates.forcedPromotions}.`);

// A link can end in #q=WORDS or #scope=NAME.
const asked = new URLSearchParams(location.hash.slice(1));
byId("search").value = asked.get("q") ?? "";
byId("search").oninput = showBoard;
showBoard();
showFindings();
showTimeline(asked.get("scope"));
