// Charts, drawn by plotly.js. It is large, so it is loaded only when a view has a chart.

let chartLibrary;

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

// plotly reads tags in its labels, so users' text is escaped for it.
function inert(text, length = 48) {
  const letters = [...text];
  const short = letters.length > length ? `${letters.slice(0, length - 1).join("")}…` : text;
  return short.replace(/[&<>]/g, (each) => `&#${each.charCodeAt(0)};`);
}

// `values` makes a table of the same figures, for those who cannot hover or want to copy them.
function chart(id, label, traces, layout, values, onpoint) {
  const made = Object.assign(h("div.chart", { id, role: "img", "aria-label": label }), { chart: { traces, layout, onpoint } });
  const ontoggle = ({ target }) => target.open && refresh({ again: false });
  const isOpen = byId(`${id}-values`)?.open;
  const details = h("details.values", { id: `${id}-values`, ontoggle }, h("summary", {}, "Exact values"), isOpen && table(...values(), label));
  return [made, details];
}

function loadChartLibrary() {
  return (chartLibrary ??= source.chartScript().then((script) => new Promise((resolve, reject) => {
    Object.assign(script, { onload: resolve, onerror: reject });
    document.head.append(script);
    if (!script.src) resolve();
  })));
}

async function drawCharts() {
  if (!document.querySelector(".chart")) return;
  await loadChartLibrary();
  for (const element of document.querySelectorAll(".chart")) {
    const { traces, layout, onpoint } = element.chart;
    await Plotly.react(element, traces, styled(layout), { displayModeBar: false, responsive: true });
    element.removeAllListeners("plotly_click");
    element.on("plotly_click", ({ points }) => onpoint?.(points[0]));
  }
}

function styled(layout) {
  const axis = { gridcolor: colour("line"), linecolor: colour("line"), zeroline: false, automargin: true, fixedrange: true };
  const font = { family: getComputedStyle(document.body).fontFamily, size: 12, color: colour("muted") };
  return {
    font,
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
    margin: { l: 8, r: 12, t: 8, b: 8 },
    hoverlabel: { bgcolor: colour("panel"), bordercolor: colour("edge"), font: { ...font, color: colour("text") } },
    legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom", traceorder: "normal", itemwidth: 30, itemsizing: "constant", font: { size: 11 } },
    barcornerradius: 3,
    ...layout,
    xaxis: { ...axis, showgrid: false, ...layout.xaxis },
    yaxis: { ...axis, rangemode: "tozero", ticklabelstandoff: 6, ...layout.yaxis },
  };
}

// Whole numbers only, however few there are.
const countAxis = (highest) => ({ tickformat: ",d", ...(highest < 6 && { dtick: 1 }) });

// Logarithmic, since work takes anything from seconds to months.
function durationAxis(seconds) {
  const ticks = { "1s": 1, "10s": 10, "1m": 60, "10m": 600, "1h": 3600, "6h": 21600, "1d": 86400, "7d": 604800, "30d": 2592000, "1y": 31536000 };
  const values = Object.values(ticks);
  const low = values.findLast((tick) => seconds.every((each) => tick <= each)) ?? 1;
  const high = values.find((tick) => tick > low && seconds.every((each) => tick >= each)) ?? seconds.reduce((a, b) => Math.max(a, b));
  return { type: "log", tickvals: values, ticktext: Object.keys(ticks), range: [Math.log10(low) - 0.15, Math.log10(high) + 0.15] };
}
