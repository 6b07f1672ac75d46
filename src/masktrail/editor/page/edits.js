// What the user can ask the server to change.

import { byId } from "./dom.js";
import { complain, tell } from "./notices.js";
import { activeLabel, runningTask, store, update } from "./store.js";
import { ended, send } from "./work.js";

// Long enough to begin the next stroke of one correction.
const AUTO_DELAY_MS = 1200;

let autoTimer;

/** An edit that may change keyframes. */
async function edit(parts) {
  clearTimeout(autoTimer);
  const wasRunning = runningTask()?.kind === "propagate";
  const work = await send(parts);
  if (byId("auto").checked) {
    clearTimeout(autoTimer);
    autoTimer = setTimeout(propagateIfNeeded, AUTO_DELAY_MS);
  } else if (wasRunning && work?.task.status === "stopped") {
    tell("Your edit has stopped the propagation. Press Enter to go on.");
  }
  return work;
}

function propagateIfNeeded() {
  const { complete, keyframes } = store.work;
  if (!complete && keyframes.length && !runningTask()) propagate();
}

function editFrame(method, action, query = {}, body = undefined) {
  const { position, revision } = store.shown;
  const path = `frames/${position}/${action}?${new URLSearchParams({ ...query, seen: revision })}`;
  return edit(() => [method, path, body]);
}

export async function draw({ position, seen, ...gesture }) {
  const { id: label, name } = activeLabel();
  let before;
  const spares_others = byId("spare").checked;
  const work = await edit(() => {
    before = store.work;
    return ["POST", `frames/${position}/draw?seen=${seen}`, { ...gesture, label, spares_others }];
  });
  if (!work) return null;
  const marked = before.keyframes.filter(({ ids }) => ids.includes(label));
  if (work.revision === before.revision) tell(`That changed nothing for ${name}.`);
  else if (work.nextLabel.id !== before.nextLabel.id) reveal(before.nextLabel.id, true);
  else {
    reveal(label, false);
    if (gesture.tool === "box" && marked.length && marked.every(({ frame }) => frame !== position))
      tell(`That is now ${name}. For another object, undo and press N first.`);
  }
  return work;
}

function reveal(label, choose) {
  if (store.hiddenLabels.has(label)) toggleHidden(label);
  if (choose) update({ chosenLabel: label });
}

export function toggleHidden(label) {
  const hiddenLabels = new Set(store.hiddenLabels);
  if (!hiddenLabels.delete(label)) hiddenLabels.add(label);
  update({ hiddenLabels });
}

export const approve = () => editFrame("PUT", "keyframe");
export const removeKeyframe = () => editFrame("DELETE", "keyframe");
export const clearLabel = () => editFrame("POST", "clear", { label: activeLabel().id });
export const loadMask = (file) =>
  editFrame("POST", "load", { label: activeLabel().id, name: file.name }, file);
export const renameLabel = (id, fields) => send(() => ["PATCH", `labels/${id}`, fields]);

export async function addLabel() {
  // Chosen at once, so that a gesture that follows quickly is for the new label.
  update({ chosenLabel: store.work.nextLabel.id });
  const work = await send(() => ["POST", "labels"]);
  if (work) reveal(work.labels.at(-1).id, true);
}

export async function removeLabel({ id, name }) {
  if (await edit(() => ["DELETE", `labels/${id}`])) tell(`Removed ${name}. Undo brings it back.`);
}

export async function stepThrough(way) {
  const work = await edit(() => ["POST", `history/${way}`]);
  if (Number.isInteger(work?.goTo)) update({ position: work.goTo, playing: 0 });
}

/** Gives the task once it has ended, or null if it never began. */
export async function propagate(report = complain) {
  const warning =
    "These masks came from `masktrail refine`. Replace them all with propagated ones?";
  if (store.work.refined && !confirm(warning)) return null;
  const { method } = store;
  const work = await send(() => ["POST", `frames/${store.position}/propagate`, { method }], report);
  const task = work && (await ended(work.task));
  if (task?.error) report(new Error(task.error));
  return task;
}

export function stop() {
  clearTimeout(autoTimer);
  return send(() => ["POST", "stop"]);
}
