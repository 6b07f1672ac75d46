// Short messages over the picture.

import { byId, element } from "./dom.js";

const NOTE_MS = 3500;
const ERROR_MS = 15000;

function show(text, className, duration) {
  const notices = byId("notices");
  for (const old of [...notices.children]) {
    if (old.className === className) old.remove();
  }
  const notice = element("p", { className, onpointerdown: dismiss }, text);
  notices.append(notice);
  setTimeout(() => notice.remove(), duration);
}

function dismiss(event) {
  event.stopPropagation();
  event.target.remove();
}

export const tell = (text) => show(text, "note", NOTE_MS);
export const complain = (error) => show(error.message, "error", ERROR_MS);
export const clearNotices = () => byId("notices").replaceChildren();
