// Zoom and pan: `store.view` takes a frame's coordinates to the stage's.

import { byId, clamp } from "./dom.js";
import { store, update, video } from "./store.js";

const MARGIN = 14;
const MOST_ZOOM = 64;
// So much of the picture always stays on the stage.
const LEAST_SHOWN = 60;

const stage = byId("stage");
let fitted = true;

function fittingScale() {
  const [width, height] = [stage.clientWidth, stage.clientHeight].map((side) =>
    Math.max(side - 2 * MARGIN, 1),
  );
  return Math.min(width / video.width, height / video.height);
}

function place(scale, x, y) {
  x = clamp(x, LEAST_SHOWN - scale * video.width, stage.clientWidth - LEAST_SHOWN);
  y = clamp(y, LEAST_SHOWN - scale * video.height, stage.clientHeight - LEAST_SHOWN);
  fitted = false;
  update({ view: { scale, x, y } });
}

export function fit() {
  const scale = fittingScale();
  place(
    scale,
    (stage.clientWidth - scale * video.width) / 2,
    (stage.clientHeight - scale * video.height) / 2,
  );
  fitted = true;
}

export function zoom(factor, [x, y] = [stage.clientWidth / 2, stage.clientHeight / 2]) {
  const [frameX, frameY] = toFrame([x, y]);
  const scale = clamp(store.view.scale * factor, Math.min(fittingScale() / 2, 1), MOST_ZOOM);
  place(scale, x - frameX * scale, y - frameY * scale);
}

export const pan = (x, y) => place(store.view.scale, store.view.x + x, store.view.y + y);

export function toFrame([x, y]) {
  const { view } = store;
  return [(x - view.x) / view.scale, (y - view.y) / view.scale];
}

/** Make a context draw in the frame's coordinates. Gives the size there of a screen pixel. */
export function enterFrame(context) {
  const { scale, x, y } = store.view;
  context.transform(scale, 0, 0, scale, x, y);
  return 1 / scale;
}

new ResizeObserver(() => (fitted ? fit() : pan(0, 0))).observe(stage);
