// Making elements, and bringing the page up to date without disturbing whoever is using it.

const byId = (id) => document.getElementById(id);
const SVG_TAGS = new Set(["svg", "path", "marker", "defs"]);

// Strings become text nodes here. Nothing on this page is built from markup.
function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  made.classList.add(...classes.filter(Boolean));
  made.handlers = {};
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) made[name] = made.handlers[name] = value;
    else if (value || value === 0 || value === "") made.setAttribute(name, value === true ? "" : value);
  }
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) made.append(child);
  }
  return made;
}

// Keeps the elements that are still wanted, and with them the focus, scroll positions and half-typed text.
function patch(parent, wanted) {
  const keyed = new Map([...parent.children].filter(keyOf).map((each) => [keyOf(each), each]));
  const spare = [...parent.childNodes].filter((each) => !keyOf(each));
  const nodes = wanted.map((fresh) => {
    const old = keyOf(fresh) ? keyed.get(keyOf(fresh)) : spare.shift();
    return old?.nodeName === fresh.nodeName ? update(old, fresh) : fresh;
  });
  const kept = new Set(nodes);
  for (const old of [...parent.childNodes]) {
    if (!kept.has(old)) old.remove();
  }
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

const keyOf = (node) => node.dataset?.key ?? node.id;

function update(old, fresh) {
  if (old.nodeType === Node.TEXT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return old;
  }
  if (fresh.chart) return Object.assign(old, { chart: fresh.chart }); // the chart library owns what is inside
  for (const { name } of [...old.attributes]) {
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  for (const name of Object.keys({ ...old.handlers, ...fresh.handlers })) old[name] = fresh.handlers[name] ?? null;
  old.handlers = fresh.handlers;
  const chosen = fresh.value;
  patch(old, [...fresh.childNodes]);
  if (old.matches("input, select") && old !== document.activeElement) old.value = chosen;
  return old;
}
