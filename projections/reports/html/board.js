// The five folders side by side.

const COLUMN_ORDER = { active: "oldest first", completed: "newest first", cancelled: "newest first" };
let dragged = null;
let typing;

function boardView({ columns, tags }, asked) {
  const oninput = ({ target }) => {
    clearTimeout(typing);
    typing = setTimeout(() => choose({ view: "board", q: target.value }, { replace: "q" in address() }), 150);
  };
  const search = h("input", { id: "search", type: "search", value: asked.q ?? "", placeholder: "Search", "aria-label": "Search", oninput });
  const options = ["", ...tags].map((tag) => h("option", { value: tag, selected: tag === (asked.tag ?? "") }, tag || "Any tag"));
  const tag = tags.length > 0 && h("select", { "aria-label": "Tag", onchange: ({ target }) => choose({ tag: target.value }) }, options);
  const total = FOLDERS.reduce((sum, folder) => sum + columns[folder].count, 0);
  const jump = (folder) => h("button.action", { type: "button", onclick: () => byId(`column-${folder}`).scrollIntoView() }, `${capitalised(folder)} ${number(columns[folder].count)}`);
  return [
    viewHead("Board", counted(total, "scope") + (asked.q || asked.tag ? " found" : ""), h("div.controls", {}, search, tag)),
    h("nav.jumps", { "aria-label": "Folders" }, FOLDERS.map(jump)),
    h("div.board", {}, FOLDERS.map((folder) => boardColumn(folder, columns[folder]))),
  ];
}

function boardColumn(folder, { count, scopes }) {
  const heading = h("h2", {}, h("i.dot"), capitalised(folder), h("span.count", { "data-figure": folder }, number(count)));
  const more = () => choose({ [folder]: scopes.length + 4 * SHOWN }, { replace: true });
  return h(`section.column.${folder}.${count ? "" : "none"}`, { id: `column-${folder}` },
    h("div.panel-head", {}, heading, count > 1 && h("span.note", {}, COLUMN_ORDER[folder] ?? "as queued")),
    scopes.length ? h("ul.cards", {}, scopes.map(boardCard)) : empty("None"),
    count > scopes.length && h("button.more", { type: "button", onclick: more }, `${number(count - scopes.length)} more`));
}

function boardCard(card, index, column) {
  const isQueued = canWrite() && ["proposed", "pending"].includes(card.folder);
  const move = (label, side, other) => button(label, () => actOrTell({ action: "move", scope: card.name, [side]: other.name }), {
    disabled: !other, "aria-label": `Move ${side === "before" ? "up" : "down"}`, title: `Move ${side === "before" ? "up" : "down"}`,
  });
  return h(`li.card.${card.status}`, { "data-key": card.name, ...(isQueued && dragging(card)) },
    h("div.card-top", {}, shortId(card), staleMark(card), ageOf(card)),
    scopeLink(card.name, card.title),
    blockerOf(card),
    h("div.facts", {}, !isEnded(card) && holderOf(card), placeOf(card), marksOf(card, { withStale: false }), card.tags.slice(0, 3).map((tag) => badge("tag", said(tag)))),
    isQueued && h("div.buttons", {}, move("↑", "before", column[index - 1]), move("↓", "after", column[index + 1]), promoteButton(card)));
}

// A card can be dropped above or below another in its own column.
function dragging(card) {
  const fits = () => dragged?.folder === card.folder && dragged.name !== card.name;
  const sideOf = ({ currentTarget, clientY }) => {
    const { top, height } = currentTarget.getBoundingClientRect();
    return clientY < top + height / 2 ? "before" : "after";
  };
  return {
    draggable: "true",
    ondragstart: () => { dragged = card; },
    ondragend: () => { dragged = null; },
    ondragleave: ({ currentTarget }) => { delete currentTarget.dataset.drop; },
    ondragover: (event) => {
      if (!fits()) return;
      event.preventDefault();
      event.currentTarget.dataset.drop = sideOf(event);
    },
    ondrop: (event) => {
      event.preventDefault();
      delete event.currentTarget.dataset.drop;
      if (fits()) actOrTell({ action: "move", scope: dragged.name, [sideOf(event)]: card.name });
    },
  };
}
