// The pieces that several views share.

const FOLDERS = ["proposed", "pending", "active", "completed", "cancelled"];
const RANGES = { "24h": "24 hours", "7d": "7 days", "30d": "30 days", "90d": "90 days", "365d": "Year", all: "All" };
const isNarrow = () => matchMedia("(max-width: 1000px)").matches;
const isEnded = (card) => ["completed", "cancelled"].includes(card.folder);

// Users' words keep their own direction, and cannot turn the text round them.
const said = (text) => h("bdi", {}, text);
const scopeLink = (name, title) => h("a.title", { href: linkTo({ scope: name }), dir: "auto" }, title || name);
const statusBadge = (status) => h(`span.status.${status}`, {}, status);
const badge = (tone, ...children) => h(`span.badge.${tone}`, {}, children);
const shortId = (card) => card.short_id && h("code.id", {}, card.short_id);
const empty = (text) => h("p.empty", {}, text);

function panel(title, { count, note, id, wide } = {}, ...children) {
  const heading = h("h2", {}, title, count !== undefined && h("span.count", {}, number(count)));
  const head = h("div.panel-head", {}, heading, note && h("div.note", {}, note));
  return h(`section.panel.${wide ? "wide" : ""}`, { id, "data-key": title }, head, children);
}

function tile(label, value, { note, href, onclick, tone, figure } = {}) {
  const parts = [
    h("span.label", {}, label),
    h("strong", { "data-figure": figure }, typeof value === "number" ? number(value) : value),
    note && h("span.note", {}, note),
  ];
  return h(`${href ? "a" : onclick ? "button" : "div"}.tile.${tone ?? ""}`, { href, onclick }, parts);
}

function table(headings, rows, label) {
  const head = h("thead", {}, h("tr", {}, headings.map((each) => h("th", { scope: "col" }, each))));
  const body = h("tbody", {}, rows.map((row) => h("tr", {}, row.map((cell) => h("td", {}, cell)))));
  return h("div.scroller", { tabindex: 0, role: "group", "aria-label": label }, h("table", {}, head, body));
}

// What xledger advises. A command in it can be copied with one click.
function fixLine(fix) {
  const at = fix.indexOf("xledger ");
  if (at < 0) return h("p.fix", {}, fix);
  const commands = fix.slice(at).replace(/ \(or denied\)$/, "").split(/, or (?=xledger )|\n/);
  return h("p.fix", {}, at > 0 && h("span", {}, fix.slice(0, at)), commands.map(copyable));
}

function copyable(command) {
  const onclick = () => navigator.clipboard.writeText(command).then(() => toast("Copied."), () => {});
  const words = command.split(/( )/).map((word) => (word.startsWith("--") ? h("span.flag", {}, word) : word));
  return h("button.command", { type: "button", title: "Copy", onclick }, h("code", {}, words));
}

function holderOf(card) {
  if (!card.holder) return card.assignee && h("span.who", {}, "for ", said(card.assignee));
  const { label, state } = card.holder;
  const title = { live: "Holds a live lease", dead: "Has gone", unknown: "Not known to be at work, or to have gone" }[state];
  return h(`span.who.${state}`, { title }, h("i.dot"), said(label), state === "dead" && " (gone)");
}

const staleMark = (card) => card.stale && badge("warn", "stale");

function marksOf(card, { withStale = true } = {}) {
  if (isEnded(card)) return card.status === "failed" && badge("bad", "failed");
  const tone = { critical: "bad", high: "warn" }[card.priority] ?? "plain";
  return [
    card.priority && badge(tone, card.priority),
    card.due && badge(card.overdue ? "bad" : "plain", `${card.overdue ? "was due" : "due"} ${day(card.due)}`),
    withStale && staleMark(card),
  ];
}

function ageOf(card) {
  return card.age_seconds !== null && h("span.age", { title: `${card.status} since ${moment(card.since)}` }, spoken(card.age_seconds, 1));
}

function blockerOf(card) {
  if (card.status === "blocked") return h("p.blocker.bad", {}, "Blocked: ", said(card.blocker));
  const [first, ...rest] = card.blockers;
  if (!first) return null;
  if (first.kind === "child") return h("p.blocker", {}, `Waits for ${counted(card.blockers.length, "part")}`);
  if (first.kind === "parent") return h("p.blocker.bad", {}, `Its parent is ${first.status}`);
  const lead = first.through ? "Its parent waits for " : "Waits for ";
  const isHopeless = ["cancelled", "failed", "unknown"].includes(first.status);
  return h(`p.blocker.${isHopeless ? "bad" : ""}`, {}, lead, said(first.title || first.name), isHopeless && ` (${first.status})`, rest.length > 0 && ` and ${rest.length} more`);
}

const placeOf = (card) => card.where && h("span.place", {}, "on ", said(card.where));

function scopeRow(card, ...more) {
  const facts = h("div.facts", {}, statusBadge(card.status), shortId(card), holderOf(card), placeOf(card), marksOf(card));
  const main = h("div.grow", {}, scopeLink(card.name, card.title), facts, blockerOf(card));
  return h("li.row", { "data-key": card.name }, main, h("div.side", {}, ageOf(card), more));
}

function findingRow(finding, { withTitle = true } = {}) {
  const target = finding.scope ? { scope: finding.scope } : { stream: finding.stream };
  const closed = finding.acknowledged;
  return h("li.row.finding", { "data-key": finding.id + finding.at, "data-finding": finding.id }, h("div.grow", {},
    withTitle && h("a.title", { href: linkTo(target), dir: "auto" }, finding.title),
    h("p.message", {}, said(finding.message)),
    h("div.facts", {},
      badge(finding.status === "open" ? "bad" : "plain", finding.kind),
      finding.status !== "open" && badge("good", finding.status),
      finding.actor && said(finding.actor), time(finding.at), h("code.id", {}, finding.id)),
    closed && h("p.blocker", {}, "Accepted by ", said(closed.actor), ": ", said(closed.reason))));
}

function rangePicker(range) {
  const links = Object.entries(RANGES).map(([name, label]) =>
    h("a", { href: linkWith({ range: name }), "aria-current": range.name === name && "true" }, label));
  const onchange = ({ target }) => choose({ range: target.value && new Date(`${target.value}T00:00`).toISOString() });
  const since = settings.live && h("label.inline", {}, "Since", h("input", { type: "date", value: localIso(range.from).slice(0, 10), onchange }));
  return h("div.controls", {}, h("nav.segments", { "aria-label": "Range" }, links), since);
}

function viewHead(title, note, ...controls) {
  return h("div.view-head", {}, h("div", {}, h("h1", {}, title), note && h("p.note", {}, note)), controls);
}

const rangeNote = (range) => [range.name === "all" ? "All time: " : "", moment(range.from), " to ", moment(range.to)];

function toast(text, tone = "") {
  const made = h(`p.toast.${tone}`, {}, text);
  byId("toasts").append(made);
  setTimeout(() => made.remove(), tone ? 9000 : 2500);
}
