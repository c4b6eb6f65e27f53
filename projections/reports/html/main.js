// The frame round every view, the control for a past moment, and keeping the page up to date.

const VIEWS = { now: nowView, board: boardView, graph: graphView, flow: flowView, cost: costView, audit: auditView, scope: scopeView, stream: streamView };
const TABS = { now: "Now", board: "Board", graph: "Graph", flow: "Flow", cost: "Cost", audit: "Audit" };
const QUIET_REFRESH_MS = 30_000; // ages grow, and holders go, with no event

let frame = settings.frame;
let latest = null; // the address that was last loaded, with its answer or its error
let loading = null;
let isOutdated = false;
let isLost = false;
let shownPlace = null;

// One request at a time. If more is asked for meanwhile, one more follows.
function refresh({ again = true } = {}) {
  if (!again) return draw();
  isOutdated = true;
  return (loading ??= (async () => {
    while (isOutdated) {
      isOutdated = false;
      await load();
    }
  })().finally(() => { loading = null; }));
}

async function load() {
  const [asked, hash] = [address(), location.hash];
  const slow = setTimeout(() => document.body.classList.add("loading"), 250);
  const loaded = await answerTo(asked).then((answer) => ({ answer }), (error) => ({ error }));
  clearTimeout(slow);
  document.body.classList.remove("loading");
  isLost = ["offline", "wrong-token"].includes(loaded.error?.code);
  // What is on the screen stays when the server goes. An answer to an address that has been left is dropped.
  if (viewOf(address()) === viewOf(asked) && !(isLost && latest?.hash === hash)) latest = { asked, hash, ...loaded };
  frame = loaded.answer ?? frame;
  draw();
}

async function answerTo(asked) {
  if (!Object.hasOwn(VIEWS, viewOf(asked))) throw new Refused({ message: "There is no such view.", fix: "Choose one above." });
  return source.view(viewOf(asked), asked);
}

function draw() {
  if (!latest) return;
  const { asked, answer, error } = latest;
  const name = viewOf(asked);
  const content = error ? problemOf(error) : [answer.warnings.map((each) => h("p.warning", {}, each)), VIEWS[name](answer.data, asked)];
  const place = JSON.stringify([name, asked.scope, asked.stream]);
  patch(byId("top"), [...h("div", {}, topBar(name), timeBar()).children]);
  patch(byId("view"), [h("div.page", { "data-key": place, "data-view": name }, content)]);
  const subject = answer?.data.card?.title ?? answer?.data.title ?? TABS[name];
  document.title = [subject, frame?.project, "xledger"].filter(Boolean).join(" · ");
  if (shownPlace !== null && shownPlace !== place) {
    scrollTo(0, history.state?.scrolled ?? 0);
    byId("view").focus({ preventScroll: true });
  }
  shownPlace = place;
  drawCharts();
}

function problemOf({ message, fix }) {
  return h("div.panel.failure", { role: "alert" }, h("h1", {}, "This cannot be shown"), h("p.prose", {}, message), fix && fixLine(fix));
}

function topBar(name) {
  const tabs = Object.entries(TABS).map(([view, label]) => h("a", { href: linkTo({ view }), "aria-current": view === name && "page" }, label));
  const brand = h("a.brand", { href: linkTo({ view: "now" }) }, h("i.logo"), said(frame?.project ?? "xledger"));
  return h("div.bar", {}, brand, h("nav.tabs", { "aria-label": "Views" }, tabs), h("div.state", {}, state()));
}

function state() {
  if (!settings.live) return h("span.mode", {}, "Report of ", time(frame.at));
  if (isLost) return h("span.mode.bad", { role: "alert" }, h("i.dot"), "Disconnected");
  if (address().at) return h("span.mode.warn", {}, h("i.dot"), "The past");
  const goBack = () => choose({ at: new Date(frame?.at ?? Date.now()).toISOString() });
  return [
    h("span.mode.good", {}, h("i.dot"), settings.can_write ? "Live, can write" : "Live"),
    h("button.action", { type: "button", onclick: goBack }, "Go back in time"),
  ];
}

function timeBar() {
  const typed = address().at;
  if (!typed || !settings.live) return null;
  // The address may hold a git ref or an age, whose moment only the server knows.
  const at = /T.*Z$/.test(typed) && Date.parse(typed) || Date.parse(frame?.at) || Date.now();
  const first = Math.min(at, Date.parse(frame?.start) || at);
  const go = (value) => value && choose({ at: new Date(value).toISOString() }, { replace: true });
  const slider = h("input", {
    id: "moment-slider", type: "range", min: first, max: Math.max(at, Date.now()), step: "any", value: at,
    "aria-label": "Moment", "aria-valuetext": moment(at), oninput: ({ target }) => go(Number(target.value)),
  });
  const exact = h("input", { id: "moment", type: "datetime-local", step: 1, value: localIso(at), onchange: ({ target }) => go(target.value) });
  return h("div.time-bar", {}, h("div.bar", {}, h("label.inline", {}, "As it was at", exact), slider, h("a.action", { href: linkWith({ at: null }) }, "Back to now")));
}

function follow() {
  const catchUp = () => document.hidden || refresh();
  // The past changes only when old events arrive, and is slow to work out, so it is not asked for at each change.
  source.follow((pulse) => (address().at && !isLost && pulse !== "lost") || catchUp());
  setInterval(() => address().at || catchUp(), QUIET_REFRESH_MS);
  document.addEventListener("visibilitychange", catchUp);
}

history.scrollRestoration = "manual";
addEventListener("click", () => history.replaceState({ scrolled: scrollY }, ""), { capture: true });
addEventListener("hashchange", () => refresh());
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
refresh();
if (settings.live) follow();
