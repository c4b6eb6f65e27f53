// One scope, with its proof and its history. A roadmap, or any other stream, gets a page with its history too.

const KNOWN_TONES = { observed: "good", stated: "warn", typed: "warn", ticked: "warn", "typed-waiver": "warn", stale: "warn", failed: "bad" };
const RELATIONS = { parent: "Part of", dependency: "Depends on", dependent: "Needed by", child: "Parts" };
const LONG_TEXT = 700;

function scopeView(data) {
  const { card, proof, review, comments } = data;
  const buttons = h("div.buttons", {}, rankButton(card), promoteButton(card), card.folder === "active" && requeueButton(card.name, card.title));
  const head = h("div.view-head", {}, h("div.grow", {},
    h("h1", { dir: "auto" }, card.title || card.name),
    h("div.facts", {}, statusBadge(card.status), shortId(card), holderOf(card), placeOf(card), marksOf(card), card.tags.map((tag) =>
      h("a.badge.tag", { href: linkTo({ view: "board", tag }) }, said(tag)))),
    blockerOf(card),
    data.conflicts.length > 0 && h("p.blocker.bad", {}, `In conflict over ${data.conflicts.join(", ")}. `, fixLine("xledger ledger:conflicts"))), buttons);
  const main = h("div.stack", {},
    (data.description || data.narratives.length > 0) && panel("Description", {}, h("div.body", {}, descriptionOf(data))),
    review && review.outcome !== "passed" && failedReview(review),
    proofPanel(data),
    proof.findings.length > 0 && findingsPanel(proof.findings),
    (comments.length > 0 || canWrite()) && panel("Comments", { count: comments.length }, h("ul.rows", { id: "comments" }, comments.map(commentRow)), commentForm(card.name)),
    historyPanel(data.history));
  return [head, h("div.two", { "data-key": card.name }, main, h("div.stack", {}, detailsPanel(data), relatedPanel(data), timePanel(data.periods)))];
}

function descriptionOf({ description, narratives }) {
  const folded = ([name, text]) => h("details.narrative", {}, h("summary", {}, said(name)), h("p.prose", { dir: "auto" }, text));
  const cut = description?.length > LONG_TEXT ? description.slice(0, LONG_TEXT).search(/\s\S*$/) : -1;
  return [
    description && h("p.prose", { dir: "auto" }, cut > 0 ? description.slice(0, cut) : description),
    cut > 0 && folded(["The rest", description.slice(cut).trim()]),
    narratives.map(folded),
  ];
}

function failedReview({ outcome, findings, fault, by, at }) {
  const rows = [fault, ...findings].filter(Boolean).map((each) => h("li.row", {}, h("p.message", {}, said(each))));
  return panel(`Its last review ${outcome === "failed" ? "failed" : "is unverified"}`, { id: "failed-review", note: [said(by), ", ", time(at)] }, h("ul.rows", {}, rows));
}

function proofPanel({ card, proof, verdict }) {
  // Work that is still going on is not expected to be proven, so that is no alarm.
  const isJudged = card.status === "completed";
  const tone = proof.proven ? "good" : isJudged ? "bad" : "plain";
  const doubts = isJudged && proof.doubts.length > 0 && h("ul", {}, proof.doubts.map((each) => h("li", {}, said(each))));
  const shown = new Set(proof.criteria.flatMap((item) => item.runs.map((run) => run.event)));
  const acceptance = proof.acceptance.filter((run) => !shown.has(run.event));
  return panel("Proof", { id: "proof", note: `${proof.policy.preset} policy` },
    h(`div.verdict.${tone}`, {}, h("strong", {}, verdict), doubts),
    proof.criteria.length ? h("ul.rows", {}, proof.criteria.map(criterionRow)) : empty("It has no criteria."),
    acceptance.length > 0 && h("div.body", {}, h("h3", {}, "Acceptance commands"), acceptance.map(runOf)));
}

function criterionRow({ item, title, known, record, runs, check, given_up: givenUp }) {
  const stated = record && [record.kind, record.pointer, record.disposition, record.reason].filter(Boolean).join(": ");
  const how = runs.length ? runs.map(runOf)
    : record ? h("p.message", {}, said(stated), ", on the word of ", said(String(record.recorded_by ?? record.provenance?.actor ?? "nobody")))
    : check && h("p.message", {}, "Planned check: ", h("code", {}, check));
  const dropped = givenUp && h("p.message", {}, `Given up, since ${givenUp.failure}: `, h("code", {}, givenUp.command));
  const main = h("div.grow", {}, h("p.criterion", { dir: "auto" }, h("code.id.faint", {}, item), " ", title), how, dropped);
  return h("li.row", {}, main, h("div.side", {}, badge(KNOWN_TONES[known] ?? "plain", known)));
}

function runOf(run) {
  return h("div.run", {},
    h("code.block", {}, `$ ${run.command || "(redacted)"}`),
    h("p.message", {}, `${capitalised(run.failure ?? "passed")} in ${run.seconds.toFixed(1)} s, run by `, said(run.by.label), ", ", time(run.at),
      run.fails_before && run.passed && ". It failed before this work."),
    run.tests.map((test) => h("p.message", {}, h("code", {}, test.name), ` ${test.result}`)),
    run.output_tail && h("details.narrative", {}, h("summary", {}, "End of its output"), h("code.block", {}, run.output_tail)));
}

function findingsPanel(findings) {
  return panel("Audit findings", { count: findings.length }, h("ul.rows", {}, findings.map((each) => findingRow(each, { withTitle: false }))));
}

function commentRow({ id, kind, by, at, text }) {
  const facts = h("div.facts", {}, h("strong", {}, said(by)), kind === "requeue" && badge("warn", "requeued it"), time(at));
  return h("li.row", { "data-key": id }, h("div.grow", {}, facts, h("p.prose", { dir: "auto" }, text)));
}

function historyPanel(events) {
  const rows = events.map(({ id, at, type, by, summary, findings }) =>
    h(`li.event.${findings.some((each) => each.status === "open") ? "bad" : ""}`, { "data-key": id, "data-event": id },
      h("div.facts", {}, h("strong", {}, type), by && said(by), time(at), h("code.id", {}, id.slice(0, 12))),
      summary && h("p.message", {}, said(summary)),
      findings.map((each) => h("p.message", {}, badge(each.status === "open" ? "bad" : "plain", each.kind), " ", said(each.message)))));
  return panel("History", { count: events.length, id: "history" }, h("ol.timeline", {}, rows));
}

function detailsPanel({ card, proof, review, file_scope: files, commands }) {
  const codes = (values) => values.length > 0 && values.map((each) => h("code.block", {}, each));
  const { landed, delivery } = proof;
  const rows = {
    Name: h("code", {}, card.name),
    Since: time(card.since),
    Rank: card.rank !== null && String(card.rank),
    Assignee: card.assignee && said(card.assignee),
    Due: card.due && time(card.due),
    Worktree: card.holder?.worktree && h("code", {}, card.holder.worktree),
    Files: codes(files),
    Commands: codes(commands),
    "Built by": proof.built_by.length > 0 && said([...new Set(proof.built_by.map((each) => each.label))].join(", ")),
    Review: review && [review.outcome, ", by ", said(review.by), !proof.review.current && " (stale)"],
    Stated: delivery && said(Object.entries(delivery).map(([key, value]) => `${key.replaceAll("_", " ")} ${value}`).join(", ")),
    Landed: isEnded(card) && (landed ? [landed.commit ? h("code", {}, landed.commit.slice(0, 12)) : "yes", landed.release && [", in ", said(landed.release)]] : "not yet"),
  };
  return panel("Details", {}, h("dl.body", {}, Object.entries(rows).map(([name, value]) => value && [h("dt", {}, name), h("dd", {}, value)])));
}

function relatedPanel({ card, related }) {
  const row = (each) => h("li.row", {}, h("div.grow", {}, each.short_id ? scopeLink(each.name, each.title) : said(each.name)), statusBadge(each.status));
  const groups = Object.entries(RELATIONS).filter(([kind]) => related[kind].length).map(([kind, heading]) =>
    h("div.group", {}, h("h3", {}, heading), h("ul.rows", {}, related[kind].map(row))));
  return groups.length > 0 && panel("Related", { note: h("a", { href: linkTo({ view: "graph", of: card.name }) }, "As a graph") }, groups);
}

function timePanel(periods) {
  const dated = periods.filter((each) => isKnown(each.from));
  const rows = dated.map(({ status, seconds, to }) => [h("dt", {}, statusBadge(status)), h("dd", {}, spoken(seconds), !to && " so far")]);
  return dated.length > 0 && panel("Time in each status", {}, h("dl.body", {}, rows));
}

function streamView({ stream, title, roadmap, findings, history }) {
  const steps = roadmap && h("div.tiles", {}, ["open", "done", "deferred", "cancelled"].map((state) => tile(`Steps ${state}`, roadmap[state])));
  return [viewHead(said(title), h("code", {}, roadmap?.path ?? stream)), steps, h("div.stack", {}, findings.length > 0 && findingsPanel(findings), historyPanel(history))];
}
