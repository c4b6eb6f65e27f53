// The first screen: what is running, who has it, and what needs a person.

const URGENT = ["dead-holder", "dead-worker", "swarm", "failed-review", "blocked", "conflict"];
const RUNNING_ON_A_PHONE = 3;
const FIRST_OF_A_KIND = 3;

function nowView(data) {
  const { totals, attention } = data;
  const board = linkTo({ view: "board" });
  const isUrgent = URGENT.some((kind) => attention.counts[kind]);
  const tiles = h("div.tiles", {},
    tile("Active", totals.active, { href: board, figure: "active", note: `${number(totals.active - data.blocked)} running, ${number(data.blocked)} blocked` }),
    tile("Need attention", attention.total, { figure: "attention", onclick: () => byId("attention").scrollIntoView(), tone: isUrgent ? "bad" : attention.total ? "warn" : "", note: worstOf(attention) }),
    tile("Pending", totals.pending, { href: board, figure: "pending", note: `${number(totals.proposed)} more proposed` }),
    tile("Completed", data.completed_this_week, { href: linkTo({ view: "flow", range: "7d" }), figure: "completed", note: "in the last 7 days" }));
  const cap = `${number(totals.active + totals.pending)} active or pending; the cap is ${number(data.wip_cap)}`;
  const active = data.active.slice(0, isNarrow() ? RUNNING_ON_A_PHONE : undefined); // there, what needs attention is below them
  const left = totals.active - active.length;
  const running = panel("Running now", { count: totals.active, note: cap, id: "running" },
    active.length ? h("ul.rows", {}, active.map((card) => scopeRow(card))) : empty("Nothing is running."),
    left > 0 && h("a.more", { href: board }, `${number(left)} more on the board`));
  const next = panel("Up next", { note: "Ready to start, in the order of the queue", id: "next" },
    data.next.length ? h("ul.rows", {}, data.next.map((card) => scopeRow(card, promoteButton(card)))) : empty("Nothing is ready to start."));
  const groups = Object.keys(attention.headings).filter((kind) => attention.counts[kind]).map((kind) => attentionGroup(kind, attention));
  const needs = panel("Needs attention", { count: attention.total, note: "Worst first", id: "attention" },
    groups.length ? groups : empty("Nothing needs attention."));
  return [h("h1.hidden", {}, "Now"), tiles, data.swarms.map(swarmPanel), h("div.now", {}, running, needs, next)];
}

function swarmPanel(run) {
  const stories = Object.entries(run.stories);
  const landed = stories.filter(([, story]) => story.stage === "landed").length;
  const state = { running: counted(run.workers, "worker"), dead: "its runner has died", stopped: "stopped" }[run.state];
  const tones = { building: "warn", "pull request": "warn", "needs a person": "bad", landed: "good" };
  const rows = stories.map(([name, story]) => h("li.row", { "data-key": name, "data-stage": story.stage },
    h("div.grow", {}, scopeLink(name, story.title),
      h("div.facts", {}, badge(tones[story.stage] ?? "plain", story.stage), story.pull && h("code.id", {}, `#${story.pull}`), story.detail && said(story.detail)))));
  const bar = h("progress", { max: stories.length, value: landed, "aria-label": "Stories that have landed" });
  return h("section.panel.swarm", { "data-key": run.epic },
    h("div.panel-head", {}, h("h2", {}, "Swarm: ", said(run.title)), h("div.note", { "data-figure": "swarm-landed" }, `${number(landed)} of ${number(stories.length)} landed; ${state}`)),
    bar, h("ul.rows", {}, rows));
}

function worstOf({ counts, headings }) {
  const kind = Object.keys(headings).find((each) => counts[each]);
  return kind ? `worst: ${headings[kind].toLowerCase()}` : "all is well";
}

function attentionGroup(kind, { items, counts, headings }) {
  const rows = items.filter((item) => item.kind === kind).map(attentionRow);
  const unlisted = counts[kind] - rows.length;
  const rest = kind === "finding"
    ? h("a.more", { href: linkTo({ view: "audit" }) }, "All findings, in the audit")
    : h("div.more", {}, fixLine(`For the other ${number(unlisted)}: xledger attention --kind ${kind} --limit ${counts[kind]}`));
  const later = [h("ul.rows", {}, rows.slice(FIRST_OF_A_KIND)), unlisted > 0 && rest];
  return h(`div.group.${URGENT.includes(kind) ? "bad" : "warn"}`, { "data-key": kind },
    h("h3", {}, h("i.dot"), headings[kind], h("span.count", { "data-figure": kind }, number(counts[kind]))),
    h("ul.rows", {}, rows.slice(0, FIRST_OF_A_KIND)),
    rows.length > FIRST_OF_A_KIND && h("details", {}, h("summary.more", {}, `${number(counts[kind] - FIRST_OF_A_KIND)} more`), later));
}

function attentionRow(item) {
  const title = item.scope ? scopeLink(item.scope, item.title) : h("span.title", { dir: "auto" }, item.title);
  const action = item.kind === "escalation"
    ? answerButton(item)
    : item.fix.startsWith("xledger scope:requeue") && requeueButton(item.scope, item.title);
  const main = h("div.grow", {}, title, h("p.message", {}, said(item.message)), !action && fixLine(item.fix));
  return h("li.row", { "data-key": item.id ?? item.scope }, main, action && h("div.side", {}, action));
}
