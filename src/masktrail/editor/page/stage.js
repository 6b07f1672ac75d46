// Drawing the frame under its masks.

import { byId, freshContext, oncePerPaint } from "./dom.js";
import { activeLabel, store, video, watch } from "./store.js";
import { enterFrame } from "./view.js";

// From this zoom on, single pixels are what the user is looking at.
const SHARP_ZOOM = 4;
const CHEQUER_SIDE = 10;

const canvas = byId("picture");

function draw() {
  if (!store.shown) return;
  const { bitmap, shapes, position } = store.shown;
  const context = freshContext(canvas);
  const pixel = enterFrame(context);
  const labels = store.work.labels.filter(
    ({ id }) => shapes.has(id) && !store.hiddenLabels.has(id),
  );
  const overlay = store.peeking ? "none" : store.overlay;
  context.imageSmoothingEnabled = store.view.scale < SHARP_ZOOM;
  if (overlay === "cutout") {
    drawChequer(context, pixel);
    const objects = new Path2D();
    for (const { id } of labels) objects.addPath(shapes.get(id).area);
    context.clip(objects);
  }
  context.drawImage(bitmap, 0, 0, video.width, video.height);
  if (overlay === "tint") {
    context.globalAlpha = store.opacity;
    for (const { id, colour } of labels) {
      context.fillStyle = colour;
      context.fill(shapes.get(id).area);
    }
    context.globalAlpha = 1;
  }
  if (overlay === "tint" || overlay === "outline") {
    context.lineCap = "square";
    const active = activeLabel();
    for (const { id, colour } of labels.toSorted((a, b) => (a === active) - (b === active))) {
      context.strokeStyle = colour;
      context.lineWidth = pixel * (id === active.id ? 1.8 : 1);
      context.stroke(shapes.get(id).outline);
    }
  }
  canvas.dataset.frame = position;
}

function drawChequer(context, pixel) {
  const tile = new OffscreenCanvas(2 * CHEQUER_SIDE, 2 * CHEQUER_SIDE).getContext("2d");
  for (const [x, y] of [
    [0, 0],
    [0, 1],
    [1, 0],
    [1, 1],
  ]) {
    tile.fillStyle = x === y ? "#4a4f58" : "#3a3e46";
    tile.fillRect(x * CHEQUER_SIDE, y * CHEQUER_SIDE, CHEQUER_SIDE, CHEQUER_SIDE);
  }
  context.fillStyle = context.createPattern(tile.canvas, "repeat");
  context.fillStyle.setTransform(new DOMMatrix().scale(pixel));
  context.fillRect(0, 0, video.width, video.height);
}

watch(
  ["shown", "view", "overlay", "opacity", "peeking", "hiddenLabels", "chosenLabel"],
  oncePerPaint(draw),
);
