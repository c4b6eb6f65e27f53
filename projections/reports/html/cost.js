// What the process costs, in time and in tokens, and what the gates caught: the figures of value:show.

const MAX_COST_ROWS = 12;

function costView({ range, gates, tokens, titles, tiers, steps, phases }) {
  const refusals = Object.entries(gates.refusals).sort((a, b) => b[1] - a[1]);
  const unknown = tokens.unknownSessions > 0 && `and unknown for ${counted(tokens.unknownSessions, "session")}`;
  const tiles = h("div.tiles", {},
    tile("Tokens", tokens.total, { figure: "tokens", note: unknown }),
    tile("Their cost", money(tokens.cost) || "none", { note: tokens.cost === null && tokens.total !== 0 && "tokenPrices lacks a price" }),
    tile("Refusals", refusals.reduce((sum, [, count]) => sum + count, 0), { figure: "refusals" }),
    tile("Steals", gates.steals, { figure: "steals" }),
    tile("Forced promotions", gates.forcedPromotions, { figure: "forced" }));
  const ritual = [...timings(tiers, "start"), ...timings(steps, "step")];
  const scopeOf = (name) => (name in titles ? scopeLink(name, titles[name]) : said(name));
  return [
    viewHead("Cost", rangeNote(range), rangePicker(range)),
    tiles,
    h("div.grid", {},
      panel("Time in each phase", { note: "Builds, reviews and runs" }, timingChart("phases", timings(phases), "No phase was timed in this range.")),
      panel("The session ritual", { note: "xledger's own time" }, timingChart("ritual", ritual, "No session started in this range.")),
      panel("Tokens by scope", {}, tokenBars(tokens.byScope, scopeOf)),
      panel("Refusals by gate", {}, refusals.length ? barList(refusals.map(([code, value]) => ({ label: h("code", {}, code), value, text: number(value), tone: "blocked" }))) : empty("No gate refused anything in this range.")),
      Object.keys(tokens.byPhase).length > 0 && [panel("Tokens by phase", {}, tokenBars(tokens.byPhase, said)), panel("Tokens by model", {}, tokenBars(tokens.byModel, said))]),
  ];
}

function money(cost) {
  const digits = cost >= 1 ? 2 : 4;
  return cost === null ? "" : cost.toLocaleString(undefined, { minimumFractionDigits: digits, maximumFractionDigits: digits });
}

function timings(byName, kind) {
  return Object.entries(byName).filter(([, each]) => each.count).map(([name, each]) => ({ name: kind ? `${name} ${kind}` : name, ...each }));
}

function timingChart(id, rows, nothing) {
  if (!rows.length) return empty(nothing);
  const longest = Math.max(...rows.map((each) => each.p95Ms));
  const [unit, size] = longest >= 180_000 ? [" min", 60_000] : longest >= 3000 ? [" s", 1000] : [" ms", 1];
  const traces = [["median", "medianMs", "pending"], ["95th percentile", "p95Ms", "proposed"]].map(([name, key, tone]) => ({
    type: "bar", orientation: "h", name, marker: { color: colour(tone) }, y: rows.map((each) => inert(each.name, 22)), x: rows.map((each) => each[key] / size),
    hovertext: rows.map((each) => `${inert(each.name)}<br>${name} ${milliseconds(each[key])}, of ${number(each.count)}`), hoverinfo: "text",
  }));
  const layout = { xaxis: { showgrid: true, ticksuffix: unit, nticks: 5 }, yaxis: { type: "category", autorange: "reversed", showgrid: false }, bargap: Math.max(0.35, 1 - rows.length * 0.17) };
  const values = () => [["What", "Times", "Median", "95th percentile"], rows.map((each) => [each.name, number(each.count), milliseconds(each.medianMs), milliseconds(each.p95Ms)])];
  return chart(id, "Median and 95th percentile of each duration", traces, layout, values);
}

function tokenBars(groups, labelOf) {
  const entries = Object.entries(groups).map(([name, { total, cost }]) => {
    const text = typeof total === "number" ? [number(total), cost !== null && ` · ${money(cost)}`] : total;
    return { label: labelOf(name), value: Number(total) || 0, text };
  }).sort((a, b) => b.value - a.value);
  if (!entries.length) return empty("No tokens were counted in this range.");
  const rest = entries.slice(MAX_COST_ROWS);
  return [barList(entries.slice(0, MAX_COST_ROWS)), rest.length > 0 && h("p.note.body", {}, `${number(rest.length)} more are in xledger value:show.`)];
}
