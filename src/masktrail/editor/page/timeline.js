// The timeline: which frames it shows, and scrubbing, zooming and scrolling it.

import { byId, clamp, freshContext, oncePerPaint, placeIn, wheelFactor } from "./dom.js";
import { goTo } from "./player.js";
import { store, video, watch } from "./store.js";
import { drawTracks, GUTTER, RULER_HEIGHT, tracksHeight } from "./tracks.js";

const RIGHT_MARGIN = 16;
const FEWEST_FRAMES = 20;
// In pixels: a press this near a keyframe's mark goes to the keyframe.
const SNAP = 7;

const canvas = byId("timeline");

/** Frames `first` to `first + length` lie across the tracks. */
const axis = {
  first: 0,
  length: video.count,
  get width() {
    return Math.max(canvas.clientWidth - GUTTER - RIGHT_MARGIN, 1);
  },
  x: (frame) => GUTTER + ((frame - axis.first) / axis.length) * axis.width,
  frame: (x) => axis.first + ((x - GUTTER) / axis.width) * axis.length,
};

const redraw = oncePerPaint(() => {
  if (!store.work) return;
  canvas.style.height = `${tracksHeight()}px`;
  const { first, length, width } = axis;
  const x = (frame) => GUTTER + ((frame - first) / length) * width;
  drawTracks(freshContext(canvas), { first, length, width, x });
  movePlayhead();
});

/** It is an element of its own, so that playing draws no track again. */
function movePlayhead() {
  const place = store.position + 0.5;
  byId("playhead").hidden = place < axis.first || place > axis.first + axis.length;
  byId("playhead").style.translate = `${axis.x(place)}px`;
}

function show(first, length) {
  axis.length = clamp(length, Math.min(FEWEST_FRAMES, video.count), video.count);
  axis.first = clamp(first, 0, video.count - axis.length);
  redraw();
}

function scrub(event) {
  const [x] = placeIn(canvas, event);
  goTo(Math.floor(clamp(axis.frame(x), axis.first - 1, axis.first + axis.length)));
}

canvas.onpointerdown = (event) => {
  const [x, y] = placeIn(canvas, event);
  if (x < GUTTER - SNAP) return;
  const away = ({ frame }) => Math.abs(axis.x(frame + 0.5) - x);
  const [nearest] = store.work.keyframes.toSorted((a, b) => away(a) - away(b));
  if (y < RULER_HEIGHT && nearest && away(nearest) < SNAP) goTo(nearest.frame);
  else scrub(event);
  canvas.setPointerCapture(event.pointerId);
};
canvas.onpointermove = (event) => void (canvas.hasPointerCapture(event.pointerId) && scrub(event));

canvas.onwheel = (event) => {
  event.preventDefault();
  const [x] = placeIn(canvas, event);
  if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
    show(axis.frame(GUTTER + (event.deltaX || event.deltaY)), axis.length);
  } else {
    const held = axis.frame(x);
    show(axis.first, axis.length / wheelFactor(event));
    show(axis.first + held - axis.frame(x), axis.length);
  }
};

watch(["position"], () => {
  const first = clamp(axis.first, store.position + 1 - axis.length, store.position);
  if (first === axis.first) movePlayhead();
  else show(first, axis.length);
});
watch(["work", "chosenLabel"], redraw);
addEventListener("resize", redraw);
