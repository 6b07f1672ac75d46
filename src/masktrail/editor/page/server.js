// Requests to the editor's server.

import { byId } from "./dom.js";

// The server keeps an undo history under this name, which outlives a reload. It is stored only
// while the page is away, or a duplicated tab would have the same.
const tab = sessionStorage.tab ?? crypto.randomUUID();
delete sessionStorage.tab;
addEventListener("pagehide", () => (sessionStorage.tab = tab));

/** The response, or an error whose message is for the user. A plain object is sent as JSON. */
export async function request(method, path, body) {
  const headers = { "Masktrail-Tab": tab };
  if (body && !(body instanceof Blob)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  const response = await fetch(`api/${path}`, { method, headers, body }).catch(() => null);
  // A server that has been started again on the same port refuses this page's token.
  byId("offline").hidden = Boolean(response) && response.status !== 403;
  if (!response) throw new Error("The server did not answer, so that was not done.");
  if (!response.ok) {
    const { error } = await response.json().catch(() => ({}));
    throw new Error(error ?? `The server refused that (status ${response.status}).`);
  }
  return response;
}

export const requestJson = async (...parts) => (await request(...parts)).json();
