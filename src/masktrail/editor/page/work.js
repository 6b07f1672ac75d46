// Keeping `store.work` in step with the server, and sending it edits in order.

import { complain } from "./notices.js";
import { requestJson } from "./server.js";
import { runningTask, store, update, watch } from "./store.js";

const BUSY_POLL_MS = 120;
// Often enough to show another tab's edits before anyone draws over them.
const IDLE_POLL_MS = 1000;

let lastText = "";
let answers = 0;
let queue = Promise.resolve();
let timer;
const waiting = new Map();

function accept(work) {
  const text = JSON.stringify(work);
  if (text !== lastText) {
    lastText = text;
    // A task from before a reload, or from another tab, has nothing here that waits to report it.
    const task = store.work && runningTask();
    if (task && work.task.error && !waiting.has(task.number)) complain(new Error(work.task.error));
    update({ work, confidence: Uint8Array.from(atob(work.confidence), (c) => c.charCodeAt(0)) });
  }
}

function schedulePoll() {
  clearTimeout(timer);
  timer = setTimeout(() => poll().catch(schedulePoll), runningTask() ? BUSY_POLL_MS : IDLE_POLL_MS);
}

export async function poll() {
  const before = answers;
  const work = await requestJson("GET", "state");
  // The answer to an edit that has come meanwhile is the newer.
  if (answers === before) accept(work);
  schedulePoll();
}

/**
 * Make a request once all earlier ones are answered. It gives the new state, or null if it fails.
 * `parts` gives the method, path and body when their turn comes.
 */
export function send(parts, report = complain) {
  update({ unsaved: store.unsaved + 1 });
  queue = queue.then(async () => {
    try {
      const work = await requestJson(...parts());
      answers += 1;
      accept(work);
      return work;
    } catch (error) {
      report(error);
      return null;
    } finally {
      update({ unsaved: store.unsaved - 1 });
      schedulePoll();
    }
  });
  return queue;
}

/** The task as it is when it has ended. */
export function ended(task) {
  return task.status === "running"
    ? new Promise((resolve) =>
        waiting.set(task.number, [...(waiting.get(task.number) ?? []), resolve]),
      )
    : Promise.resolve(task);
}

watch(["work"], () => {
  const { task } = store.work;
  for (const [number, resolvers] of waiting) {
    if (task.number === number && task.status === "running") continue;
    waiting.delete(number);
    for (const resolve of resolvers) resolve(task.number === number ? task : { status: "stopped" });
  }
});

addEventListener("beforeunload", (event) => store.unsaved && event.preventDefault());
