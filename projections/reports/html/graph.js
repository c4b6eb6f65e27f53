// The dependency graph. Each group of related scopes is laid out in columns, with what must finish first on the left.

const NODE = { width: 196, height: 74, across: 50, down: 14 };

function graphView({ scopes, cut }, asked) {
  const nodes = new Map(scopes.map((each) => [each.name, each]));
  const groups = groupsOf(nodes).filter((group) => !asked.of || group.some((each) => each.name === asked.of || each.short_id === asked.of));
  const link = (label, all) => h("a", { href: linkTo({ view: "graph", all }), "aria-current": !asked.of && asked.all === all && "true" }, label);
  const switcher = h("nav.segments", { "aria-label": "Which scopes" }, link("Unfinished", undefined), link("All", "1"));
  const note = ["An arrow leads from a scope to one that waits for it, and a dashed line from a part to its parent.", cut && ` Only the first ${number(scopes.length)} are drawn; each scope's page leads to its own graph.`];
  const hint = "No scope here has a parent or a dependency. Give one with xledger scope:edit --parent or --depends-on.";
  return [viewHead("Dependencies", note, switcher), h("div.stack", {}, groups.length ? groups.map((each) => graphPanel(each, asked.of)) : h("div.panel", {}, empty(hint)))];
}

// The scopes that come before this one: a parent ends after its parts.
const earlierThan = (node) => [...node.depends_on, ...node.children];

function groupsOf(nodes) {
  const neighbours = new Map([...nodes.keys()].map((name) => [name, []]));
  for (const node of nodes.values()) {
    for (const other of earlierThan(node).filter((name) => nodes.has(name))) {
      neighbours.get(node.name).push(other);
      neighbours.get(other).push(node.name);
    }
  }
  const groupOf = new Map();
  for (const name of nodes.keys()) {
    if (groupOf.has(name)) continue;
    const group = [];
    const reached = new Set([name]);
    for (const each of reached) {
      groupOf.set(each, group);
      neighbours.get(each).forEach((other) => reached.add(other));
    }
  }
  nodes.forEach((node) => groupOf.get(node.name).push(node));
  return [...new Set(groupOf.values())];
}

// A part is linked to its parent only if no sibling waits for it, which keeps an epic's lines few.
function edgesOf(nodes) {
  return [...nodes.values()].flatMap((node) => {
    const awaited = new Set(node.children.flatMap((child) => nodes.get(child).depends_on));
    const parts = node.children.filter((child) => !awaited.has(child) && !node.depends_on.includes(child));
    const needs = node.depends_on.filter((name) => nodes.has(name));
    return [...needs.map((from) => ({ from, to: node.name, kind: "needs" })), ...parts.map((from) => ({ from, to: node.name, kind: "part" }))];
  });
}

// Gives each scope its column and row. An edge that skips columns gets a place in each, so that it crosses no scope.
function laidOut(nodes, edges) {
  const depths = new Map();
  const depthOf = (name) => {
    if (!depths.has(name)) {
      depths.set(name, -1); // in a cycle, the way back counts for nothing
      depths.set(name, 1 + Math.max(-1, ...earlierThan(nodes.get(name)).filter((each) => nodes.has(each)).map(depthOf)));
    }
    return depths.get(name);
  };
  const columns = [];
  const place = (column, height, from) => {
    const spot = { column, height, from };
    (columns[column] ??= []).push(spot);
    return spot;
  };
  const spots = new Map([...nodes.keys()].map((name) => [name, place(depthOf(name), NODE.height, [])]));
  for (const edge of edges) {
    const end = spots.get(edge.to);
    edge.route = [spots.get(edge.from)];
    for (let column = edge.route[0].column + 1; column < end.column; column++) edge.route.push(place(column, 0, [edge.route.at(-1)]));
    end.from.push(edge.route.at(-1));
    edge.route.push(end);
  }
  for (const column of columns.filter(Boolean)) {
    for (const spot of column) {
      const before = spot.from.filter((each) => each.column < spot.column);
      spot.wanted = before.length ? before.reduce((sum, each) => sum + each.middle, 0) / before.length : 0;
    }
    let top = 0;
    for (const spot of column.sort((a, b) => a.wanted - b.wanted || b.height - a.height)) {
      spot.middle = Math.max(top + spot.height / 2, spot.wanted);
      spot.left = spot.column * (NODE.width + NODE.across);
      top = spot.middle + spot.height / 2 + NODE.down;
    }
  }
  const all = columns.flat();
  return { spots, width: Math.max(...all.map((each) => each.left)) + NODE.width, height: Math.max(...all.map((each) => each.middle + each.height / 2)) + 2 };
}

function pathOf([first, ...rest]) {
  let [x, y] = [first.left + NODE.width, first.middle];
  let path = `M${x} ${y}`;
  for (const spot of rest) {
    const bend = (x + spot.left) / 2;
    path += `C${bend} ${y} ${bend} ${spot.middle} ${spot.left - 8} ${spot.middle}`;
    [x, y] = [spot.height ? spot.left - 1 : spot.left + NODE.width, spot.middle];
    path += `H${x}`;
  }
  return path;
}

function graphPanel(whole, focus) {
  const top = whole.filter((each) => !each.parents.length).sort((a, b) => b.children.length - a.children.length)[0] ?? whole[0];
  // An epic of which all the rest is part is the heading. As a box it would look like the last step.
  const isEpic = top.children.length > 0 && !top.depends_on.length && whole.every((each) => each === top || (each.parents.length && !each.depends_on.includes(top.name)));
  const group = whole.filter((each) => !isEpic || each !== top);
  const nodes = new Map(group.map((each) => [each.name, { ...each, children: each.children.filter((name) => !isEpic || name !== top.name) }]));
  const edges = edgesOf(nodes);
  const { spots, width, height } = laidOut(nodes, edges);
  const marker = `arrow-${top.short_id}`;
  const arrow = h("marker", { id: marker, viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 6, markerHeight: 6, orient: "auto" }, h("path.head", { d: "M0 0 8 4 0 8z" }));
  const lines = edges.map(({ kind, route }) => h(`path.${kind}`, { d: pathOf(route), "marker-end": kind === "needs" && `url(#${marker})` }));
  const boxes = group.map((node) => {
    const { left, middle } = spots.get(node.name);
    const style = `left:${left}px;top:${middle - NODE.height / 2}px;width:${NODE.width}px;height:${NODE.height}px`;
    const waits = node.depends_on.map((name) => nodes.get(name)?.title ?? name).join(", ");
    return h(`a.node.${node.status}.${node.name === focus ? "focus" : ""}`, { href: linkTo({ scope: node.name }), style, title: node.title, "data-key": node.name },
      h("span.title", { dir: "auto" }, node.title || node.name),
      h("span.facts", {}, statusBadge(node.status), shortId(node), waits && h("span.hidden", {}, `depends on ${waits}`)));
  });
  const drawing = h("div.drawing", { style: `width:${width}px;height:${height}px` }, h("svg", { width, height, "aria-hidden": "true" }, h("defs", {}, arrow), lines), boxes);
  const title = isEpic ? scopeLink(top.name, top.title) : said(`${top.title || top.name}, and related work`);
  const done = `${number(group.filter((each) => each.status === "completed").length)} of ${number(group.length)} completed`;
  return h("section.panel", { "data-key": top.name }, h("div.panel-head", {}, h("h2", {}, title), h("div.facts", {}, isEpic && statusBadge(top.status), done)), h("div.scroller.body", {}, drawing));
}
