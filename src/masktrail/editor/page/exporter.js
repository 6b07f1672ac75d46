// The export dialog.

import { byId, element } from "./dom.js";
import { propagate, stop } from "./edits.js";
import { complain, tell } from "./notices.js";
import { requestJson } from "./server.js";
import { runningTask, store, update } from "./store.js";
import { ended, send } from "./work.js";

const dialog = byId("export-dialog");
const form = byId("export-form");
const note = byId("export-note");
let formats = null;
let exporting = false;

function say(text, isError = false) {
  note.textContent = text;
  note.classList.toggle("error", isError);
}

const report = (error) => say(error.message, true);

async function listFormats() {
  formats = await requestJson("GET", "formats");
  const cards = formats.map(({ name, description }, index) => {
    const radio = element("input", { type: "radio", name: "format", value: name, checked: !index });
    return element(
      "label",
      {},
      radio,
      element("strong", {}, name),
      element("span", { className: "quiet" }, description),
    );
  });
  byId("formats").replaceChildren(...cards);
  showOptions();
}

export async function openExport() {
  update({ playing: 0 });
  if (!formats) await listFormats().catch(complain);
  if (!formats) return;
  say(store.work.complete ? "" : "Some masks are missing or out of date. They are made first.");
  dialog.showModal();
}

function showOptions() {
  const { options, suffixes } = formats.find(({ name }) => name === form.elements.format.value);
  form.elements.suffix.replaceChildren(
    ...suffixes.map((value) => element("option", { value }, value || "Zipped folder")),
  );
  for (const label of form.querySelectorAll("[data-option]")) {
    label.hidden = label.control.disabled = !options.includes(label.dataset.option);
  }
}

function choice() {
  const { labels, ...given } = Object.fromEntries(
    [...new FormData(form)].filter(([, value]) => value),
  );
  const visible = store.work.labels.map(({ id }) => id).filter((id) => !store.hiddenLabels.has(id));
  return {
    ...given,
    suffix: form.elements.suffix.value,
    labels: labels === "visible" ? visible : null,
  };
}

async function download() {
  if (!store.work.complete) {
    say("Making the masks…");
    await (runningTask() ? ended(runningTask()) : propagate(report));
    if (!store.work.complete || !dialog.open) return;
  }
  say("Exporting…");
  const work = await send(() => ["POST", "export", choice()], report);
  const task = work && (await ended(work.task));
  if (task?.error) say(task.error, true);
  if (task?.status !== "done") return;
  element("a", { href: `api/downloads/${task.number}`, download: "" }).click();
  dialog.close();
  tell("The export is among your browser's downloads.");
}

byId("formats").onchange = showOptions;
form.onsubmit = async (event) => {
  event.preventDefault();
  byId("download").disabled = exporting = true;
  await download();
  byId("download").disabled = exporting = false;
};
dialog.onclose = () => void (exporting && runningTask() && stop());
