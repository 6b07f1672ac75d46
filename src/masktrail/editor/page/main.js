// Starts the page. Most modules connect themselves to the store as they load.

import { connectControls } from "./controls.js";
import "./stage.js";
import "./status.js";
import { store, update, video, watch } from "./store.js";
import "./timeline.js";
import { poll } from "./work.js";

await poll();
connectControls();

// A reload comes back to the same frame, and a run that was begun earlier to the tool that corrects.
const { keyframes } = store.work;
const position = Number(sessionStorage.getItem(video.folder) ?? keyframes[0]?.frame ?? 0);
update({
  position: Math.min(position, video.count - 1),
  tool: keyframes.length ? "stroke" : "box",
});
watch(["position"], () => sessionStorage.setItem(video.folder, store.position));
