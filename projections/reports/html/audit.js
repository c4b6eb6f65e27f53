// The audit: each act that went round a rule, counted as ledger:audit counts them.

function auditView({ kinds, counts, by_status: byStatus, findings }, asked) {
  const total = (wanted) => byStatus.filter(wanted).reduce((sum, [, , count]) => sum + count, 0);
  const tiles = h("div.tiles", {},
    tile("Open", total(([status]) => status === "open"), { figure: "open", tone: total(([status]) => status === "open") ? "warn" : "" }),
    tile("Mended", total(([status]) => status === "mended"), { figure: "mended", note: "put right since" }),
    tile("Acknowledged", total(([status]) => status === "acknowledged"), { figure: "acknowledged", note: "accepted by a person" }));
  const kindRow = (kind) => h("li", {}, h(`a.kind.${counts[kind] ? "" : "none"}`, { href: linkTo({ view: "audit", kind: asked.kind !== kind && kind }), "aria-current": asked.kind === kind && "true" },
    h("span.grow", {}, h("strong", {}, kind), h("span.note", {}, kinds[kind])), h("span.count", { "data-figure": kind }, number(counts[kind]))));
  const count = total(([, kind]) => !asked.kind || kind === asked.kind);
  const more = () => choose({ limit: findings.length + 4 * SHOWN }, { replace: true });
  const list = panel(asked.kind ?? "Findings", { count, id: "findings", note: asked.kind ? h("a", { href: linkTo({ view: "audit" }) }, "All kinds") : "Open first, then newest first" },
    findings.length ? h("ul.rows", {}, findings.map((each) => findingRow(each))) : empty("None."),
    count > findings.length && h("button.more", { type: "button", onclick: more }, `${number(count - findings.length)} more`));
  return [
    viewHead("Audit", "All of history, with the edits to files that nobody has recorded yet"),
    tiles,
    h("div.two", {}, list, panel("By kind", { note: "Open or mended" }, h("ul.kinds", {}, Object.keys(kinds).map(kindRow)))),
  ];
}
