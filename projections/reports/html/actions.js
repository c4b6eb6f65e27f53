// The buttons and forms of a page that may write. The past cannot be changed, so there they are left out.

const canWrite = () => settings.can_write && !address().at;

async function act(action) {
  const { done, warnings } = await server.act(action);
  toast(done);
  warnings.forEach((each) => toast(each, "warn"));
  await refresh();
}

const actOrTell = (action) => act(action).catch((error) => toast(`${error.message} ${error.fix}`, "bad"));
const button = (label, onclick, attributes) => canWrite() && h("button.action", { type: "button", onclick, ...attributes }, label);

// `actionOf` is given the form's values. A refusal is shown in the form, which keeps what was typed.
function ask(title, about, fields, label, actionOf) {
  const dialog = byId("dialog");
  const problem = h("div.problem", { role: "alert" });
  const submit = h("button.action.primary", {}, label);
  let confirm = false;
  async function onsubmit(event) {
    event.preventDefault();
    submit.disabled = true;
    try {
      await act(actionOf(Object.fromEntries(new FormData(event.target)), confirm));
      dialog.close();
    } catch (error) {
      confirm = error.code === "holder-live";
      problem.replaceChildren(h("p", {}, error.message), confirm ? h("p", {}, "Taking it is a steal, and goes on record as one.") : fixLine(error.fix));
      submit.textContent = confirm ? "Take it anyway" : label;
    }
    submit.disabled = false;
  }
  const cancel = h("button.action", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const heading = [h("h2", { id: "dialog-title" }, title), h("p.note", { dir: "auto" }, about)];
  dialog.replaceChildren(h("form", { onsubmit }, heading, fields, problem, h("div.buttons", {}, cancel, submit)));
  dialog.showModal();
}

const field = (label, input) => h("label.field", {}, label, input);
const choice = (name, values, chosen) =>
  h("select", { name }, values.map((value) => h("option", { value, selected: value === chosen }, value || "none")));

function promoteButton(card) {
  return card.folder === "proposed" && button("Promote", () => actOrTell({ action: "promote", scope: card.name }));
}

function requeueButton(scope, title) {
  const reason = () => field("Why? The next holder is shown this.", h("textarea", { name: "reason", required: true, rows: 3, dir: "auto" }));
  return button("Requeue", () =>
    ask("Give it back to the queue", title, reason(), "Requeue", (form, confirm) => ({ action: "requeue", scope, ...form, confirm })));
}

function rankButton(card) {
  const fields = () => [
    field("Priority", choice("priority", ["", "critical", "high", "medium", "low"], card.priority ?? "")),
    field("Rank, among work of that priority. The lowest is first.", h("input", { name: "rank", type: "number", step: 1, value: card.rank })),
  ];
  const actionOf = ({ rank, priority }) =>
    ({ action: "rank", scope: card.name, rank: rank === "" ? null : Number(rank), priority: priority || null });
  return !isEnded(card) && button("Rank", () => ask("Rank it", card.title, fields(), "Save", actionOf));
}

function answerButton(item) {
  const fields = () => [
    h("p.prose", { dir: "auto" }, item.message),
    field("Decision", choice("decision", item.fix.includes("--answer") ? ["answered", "dismissed"] : ["denied", "approved", "answered", "dismissed"])),
    field("Answer or note", h("textarea", { name: "text", rows: 3, dir: "auto" })),
  ];
  return button("Answer", () => ask("Answer the escalation", item.title, fields(), "Send", (form) => ({ action: "answer", id: item.id, ...form })));
}

function commentForm(scope) {
  async function onsubmit(event) {
    event.preventDefault();
    const form = event.target;
    form.inert = true;
    await act({ action: "comment", scope, text: form.text.value }).then(() => form.reset(), (error) => toast(error.message, "bad"));
    form.inert = false;
  }
  const placeholder = "Whoever picks this up is shown your comment";
  const text = h("textarea", { name: "text", required: true, rows: 2, dir: "auto", "aria-label": "Comment", placeholder });
  return canWrite() && h("form.comment-form", { id: "comment-form", onsubmit }, text, h("button.action.primary", {}, "Comment"));
}
