// The list of labels, and the fields that name the active one.

import { byId, element } from "./dom.js";
import { removeLabel, renameLabel, toggleHidden } from "./edits.js";
import { setIcon } from "./icons.js";
import { activeLabel, store, update, watch } from "./store.js";

const TYPING_PAUSE_MS = 700;

const list = byId("labels");
const fields = { name: byId("label-name"), category: byId("label-category") };
const rows = new Map();

export function editName() {
  fields.name.focus();
  fields.name.select();
}

function makeRow(id) {
  const current = () => store.work.labels.find((label) => label.id === id);
  const colour = element("input", { type: "color", title: "Colour" });
  const name = element("button", { className: "name plain", ondblclick: editName });
  const eye = element("button", { className: "plain", title: "Hide or show" });
  const remove = element("button", { className: "plain", title: "Remove from every frame" });
  colour.onchange = () => renameLabel(id, { colour: colour.value });
  name.onclick = () => update({ chosenLabel: id });
  eye.onclick = () => toggleHidden(id);
  remove.onclick = () => removeLabel(current());
  setIcon(remove, "remove");
  return { item: element("li", {}, colour, name, remove, eye), colour, name, eye };
}

function showLabels() {
  const { labels } = store.work;
  const active = activeLabel();
  if (labels.map(({ id }) => id).join() !== [...rows.keys()].join()) {
    rows.clear();
    for (const { id } of labels) rows.set(id, makeRow(id));
    list.replaceChildren(...[...rows.values()].map(({ item }) => item));
  }
  for (const label of labels) {
    const { item, colour, name, eye } = rows.get(label.id);
    if (document.activeElement !== colour) colour.value = label.colour;
    name.textContent = label.name;
    name.title = `${label.name} (id ${label.id})`;
    item.ariaCurrent = label === active;
    setIcon(eye, store.hiddenLabels.has(label.id) ? "hidden" : "visible");
  }
  byId("label-fields").hidden = !labels.length;
  byId("no-labels").hidden = labels.length > 0;
  for (const [field, input] of Object.entries(fields)) {
    const isTyping = document.activeElement === input && input.labelId === active.id;
    if (!isTyping) Object.assign(input, { value: active[field] ?? "", labelId: active.id });
  }
  showPresence();
}

function showPresence() {
  for (const [id, { item }] of rows)
    item.toggleAttribute("data-away", !store.shown?.shapes.has(id));
}

for (const [field, input] of Object.entries(fields)) {
  let timer = null;
  const save = () => {
    if (timer !== null) renameLabel(input.labelId, { [field]: input.value });
    clearTimeout(timer);
    timer = null;
  };
  input.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(save, TYPING_PAUSE_MS);
  };
  input.onblur = save;
  addEventListener("beforeunload", (event) => {
    if (timer !== null) event.preventDefault();
    save();
  });
}

watch(["work", "chosenLabel", "hiddenLabels"], showLabels);
watch(["shown"], showPresence);
watch(["chosenLabel"], () =>
  rows.get(store.chosenLabel)?.item.scrollIntoView({ block: "nearest" }),
);
