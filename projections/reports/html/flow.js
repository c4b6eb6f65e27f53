// How work moves: the figures of lifecycle:stats, and charts over the same range.

const TRANSITIONS = ["promoted", "activated", "completed", "failed", "cancelled"];
const MAX_DOTS = 1500;
const MAX_BARS = 62;

function flowView(data) {
  const { flow, range } = data;
  const times = (label, key) => {
    const { count, median_seconds: median, p85_seconds: p85 } = flow[key];
    return tile(label, count ? spoken(median) : "none", { figure: key, note: count > 0 && `85% within ${spoken(p85)}` });
  };
  const counts = TRANSITIONS.map((kind) => tile(capitalised(kind), flow[kind], { figure: kind }));
  const completions = data.completions.map(([at, name, title, lead, cycle]) => ({ at, name, title, lead, cycle }));
  const none = () => empty("Nothing was completed in this range. Work that had ended before it was adopted does not count.");
  return [
    viewHead("Flow", rangeNote(range), rangePicker(range)),
    h("div.tiles.seven", {}, counts, times("Median lead time", "lead_time"), times("Median cycle time", "cycle_time")),
    h("p.note", {}, "These count the moves that were recorded in the range. Work that was adopted where it stood made none, but it is in the cumulative flow."),
    h("div.grid", {},
      panel("Cumulative flow", { note: "Scopes in each folder" }, cumulativeChart(data.cumulative)),
      throughputPanel(completions, data.cumulative.moments, none),
      panel("Lead and cycle times", { note: "From creation, and from first activation" }, completions.length ? timesChart(completions, data.cumulative.moments) : none()),
      panel("Ageing work", { note: "Active work first; the longest in its status" }, ageing(data.ageing)),
      data.roadmaps.length > 0 && roadmapPanel(data.roadmaps)),
  ];
}

function cumulativeChart({ moments, counts }) {
  const x = moments.map(localIso);
  const traces = ["completed", "cancelled", "active", "pending", "proposed"].map((folder) => ({
    name: folder, x, y: counts[folder], stackgroup: "all", mode: "lines", line: { width: 0 }, fillcolor: colour(folder),
    hovertemplate: "%{y:,}",
  }));
  const total = FOLDERS.reduce((sum, folder) => sum + counts[folder].at(-1), 0);
  const values = () => [["Time", ...FOLDERS], moments.map((at, index) => [time(at), ...FOLDERS.map((each) => number(counts[each][index]))])];
  return chart("cumulative", "Scopes in each folder over time", traces, { hovermode: "x unified", xaxis: { type: "date", nticks: 6 }, yaxis: countAxis(total) }, values);
}

// Bars of an hour, a day, a week or a month of the reader's own calendar: the shortest that keeps them few.
function barsOver(from, to) {
  const days = (new Date(to) - new Date(from)) / 86_400_000;
  const unit = days <= 2 ? "hour" : days <= MAX_BARS ? "day" : days <= 7 * MAX_BARS ? "week" : "month";
  const next = new Date(from);
  next.setHours(unit === "hour" ? next.getHours() : 0, 0, 0, 0);
  if (unit === "week") next.setDate(next.getDate() - ((next.getDay() + 6) % 7));
  if (unit === "month") next.setDate(1);
  const starts = [];
  while (next <= new Date(to)) {
    starts.push(new Date(next));
    if (unit === "hour") next.setTime(next.getTime() + 3_600_000);
    else if (unit === "month") next.setMonth(next.getMonth() + 1);
    else next.setDate(next.getDate() + (unit === "week" ? 7 : 1));
  }
  return { unit, starts };
}

function throughputPanel(completions, moments, none) {
  const { unit, starts } = barsOver(moments[0], moments.at(-1));
  const counts = starts.map(() => 0);
  for (const { at } of completions) {
    const when = new Date(at);
    counts[Math.max(0, starts.findLastIndex((start) => start <= when))]++;
  }
  const labels = starts.map((start) => (unit === "hour" ? moment(start) : unit === "day" ? day(start) : `The ${unit} from ${day(start)}`));
  const trace = { type: "bar", x: starts.map(localIso), y: counts, customdata: labels, marker: { color: colour("completed") }, hovertemplate: "%{customdata}<br>%{y:,} completed<extra></extra>" };
  const values = () => [[capitalised(unit), "Completed"], labels.map((label, index) => [label, number(counts[index])])];
  const layout = { xaxis: { type: "date", nticks: 6 }, yaxis: { ...countAxis(Math.max(...counts)), range: [0, Math.max(3, ...counts) * 1.05] } };
  return panel("Throughput", { note: `Completions in each ${unit}` }, completions.length ? chart("throughput", `Completions in each ${unit}`, [trace], layout, values) : none());
}

function timesChart(completions, moments) {
  const latest = completions.slice(-MAX_DOTS);
  const traces = [["lead", "pending", "circle-open"], ["cycle", "active", "circle"]].map(([key, tone, symbol]) => {
    const known = latest.filter((each) => each[key] !== null);
    return {
      name: `${key} time`, mode: "markers", marker: { color: colour(tone), size: 8, symbol }, cliponaxis: false,
      x: known.map((each) => localIso(each.at)), y: known.map((each) => Math.max(1, each[key])), customdata: known.map((each) => each.name),
      hovertext: known.map((each) => `${inert(each.title)}<br>${key} time ${spoken(each[key])}<br>${moment(each.at)}`), hoverinfo: "text",
    };
  });
  const span = (seconds) => (seconds === null ? "" : spoken(seconds));
  const values = () => [["Scope", "Completed", "Lead time", "Cycle time"], latest.toReversed().map((each) => [scopeLink(each.name, each.title), time(each.at), span(each.lead), span(each.cycle)])];
  const layout = { showlegend: true, xaxis: { type: "date", nticks: 6, range: [moments[0], moments.at(-1)].map(localIso) }, yaxis: durationAxis([1, ...traces.flatMap((each) => each.y)].slice(traces[0].y.length ? 1 : 0)) };
  const open = ({ customdata }) => { location.hash = linkTo({ scope: customdata }); };
  return [chart("times", "Lead and cycle time of each completion", traces, layout, values, open), completions.length > MAX_DOTS && h("p.note.body", {}, `The latest ${number(MAX_DOTS)} are drawn.`)];
}

// Labels that users wrote are left to the browser, which can wrap and shape any script.
function barList(entries) {
  const highest = Math.max(1, ...entries.map((each) => each.value));
  return h("ul.bars", {}, entries.map(({ label, value, text, tone }) =>
    h(`li.${tone ?? "pending"}`, {}, label, h("span.value", {}, text), h("i.bar", { style: `width:${Math.max(0.5, (100 * value) / highest)}%` }))));
}

function ageing(cards) {
  const dated = cards.filter((card) => card.age_seconds !== null);
  if (!dated.length) return empty("Nothing is pending or active.");
  return barList(dated.map((card) => ({ label: scopeLink(card.name, card.title), value: card.age_seconds, text: `${card.status} ${spoken(card.age_seconds)}`, tone: card.status })));
}

function roadmapPanel(roadmaps) {
  const states = ["open", "done", "deferred", "cancelled"];
  const rows = roadmaps.toSorted((a, b) => !a.open - !b.open).map((each) =>
    [h("a.title", { href: linkTo({ stream: each.stream }), dir: "auto" }, each.title), ...states.map((state) => number(each[state]))]);
  return panel("Roadmap steps", { wide: true }, table(["Roadmap", ...states.map(capitalised)], rows, "Roadmap steps"));
}
