"""How soon the editor answers, from an input in Chromium to its paint, in ten minutes of 1080p."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import av
import cv2
import numpy as np
import psutil
from clips import Clip, clips, markdown
from playwright.sync_api import Page, sync_playwright

FULL_HD = (1920, 1080)
FPS, FRAMES = 30, 18_000
# Frames from one of the codec's key frames to the next: a camera's, and x264's default.
GROUPS = (30, 250)
WINDOW = {"width": 1440, "height": 900}
STEPS, JUMPS, STROKES, STARTS = 60, 20, 12, 3
PATIENCE_MS = 120_000

# `elapsed()` is the time from the last input to the first paint at which a condition holds.
STOPWATCH = """async () => {
  const [{store, watch}, {isCurrent}] = [await import('./store.js'), await import('./frames.js')];
  let input;
  for (const kind of ['keydown', 'pointerup']) {
    addEventListener(kind, (event) => (input = event.timeStamp), true);
  }
  const conditions = {
    frame: (old) => store.shown.position !== old.shown.position && isCurrent(),
    edit: (old) => store.shown.revision !== old.shown.revision,
    mask: (old) => store.work.epoch !== old.work.epoch && store.confidence[store.position + 1],
  };
  let check = () => {};
  watch(['shown', 'work'], () => check());
  window.expect = (name) => {
    const old = {...store};
    window.elapsed = new Promise((done) => {
      const afterPaint = () => setTimeout(() => done(performance.now() - input));
      check = () => conditions[name](old) && requestAnimationFrame(afterPaint);
    });
  };
  const {left, top} = document.getElementById('stage').getBoundingClientRect();
  return [store.view.scale, left + store.view.x, top + store.view.y];
}"""


class Editor:
    def __init__(self, page: Page, url: str) -> None:
        self.page = page
        page.goto(url)
        page.wait_for_selector("#picture[data-frame]", timeout=PATIENCE_MS)
        self._scale, *self._origin = page.evaluate(STOPWATCH)

    def time(self, condition: str, act: Callable[..., object], *arguments: object) -> float:
        self.page.evaluate("(name) => expect(name)", condition)
        act(*arguments)
        return self.page.evaluate("elapsed")

    def press(self, condition: str, key: str) -> float:
        return self.time(condition, self.page.keyboard.press, key)

    def drag(self, start: np.ndarray, end: np.ndarray, button: str = "left") -> float:
        mouse = self.page.mouse
        mouse.move(*(start * self._scale + self._origin).tolist())
        mouse.down(button=button)
        mouse.move(*(end * self._scale + self._origin).tolist(), steps=8)
        return self.time("edit", lambda: mouse.up(button=button))

    def jump(self, frame: int) -> float:
        self.page.locator("#frame-number").fill(str(frame))
        return self.press("frame", "Enter")


def table() -> str:
    clip = next(clip for clip in clips("davis") if clip.name == "bear")
    truth = cv2.resize(clip.truths()[0], FULL_HD, interpolation=cv2.INTER_NEAREST_EXACT) == 1
    places = np.random.default_rng(0).integers(1, FRAMES, JUMPS).tolist()
    rows = []
    for group in GROUPS:
        with tempfile.TemporaryDirectory() as scratch:
            video = _long_video(clip, group, Path(scratch))
            with _editing(video) as (editor, server):
                if group == GROUPS[-1]:
                    rows += _marking(editor, truth)
                jumps = [editor.jump(frame) for frame in places]
                rows.append(_row(f"A jump, with a key frame every {group}", 500, jumps))
                memory = server.memory_info().rss
    rows.append(["The server's memory after all that", "", f"{memory / 1e6:.0f} MB", ""])
    return markdown(["What", "Target", "Median", "Worst"], rows)


def _row(what: str, target: int | None, times: list[float]) -> list[str]:
    return [what, *(f"{ms:.0f} ms" if ms else "" for ms in (target, median(times), max(times)))]


def _marking(editor: Editor, truth: np.ndarray) -> list[list[str]]:
    inside = np.argwhere(truth)[:, ::-1]
    corners = inside.min(0) - 10, inside.max(0) + 10
    editor.drag(*corners)  # On a new machine, this and the next wait for the compiler.
    _first_mask(editor)
    editor.press("edit", "Control+z")
    boxes = []
    for _ in range(STARTS):
        boxes.append(editor.drag(*corners))
        editor.press("edit", "Control+z")

    editor.page.keyboard.press("s")
    strokes, rng = [], np.random.default_rng(0)
    for _ in range(STROKES):
        # Each goes across the bare object, so it is longer than a correction and spreads further.
        strokes.append(editor.drag(*rng.choice(inside, 2)))
        editor.press("edit", "Control+z")

    editor.page.keyboard.press("r")
    starts = []
    for margin in range(1, STARTS + 1):
        editor.drag(corners[0] - 5 * margin, corners[1] + 5 * margin)
        starts.append(_first_mask(editor))
    steps = [editor.press("frame", "ArrowRight") for _ in range(STEPS)]
    return [
        _row("A box's snap", None, boxes),
        _row("A stroke's snap", 150, strokes),
        _row("The first propagated mask", 1000, starts),
        _row("The next frame, with no pause between steps", 50, steps),
    ]


def _first_mask(editor: Editor) -> float:
    """Propagation then goes on for the frames that are stepped through later."""
    elapsed = editor.press("mask", "Enter")
    editor.page.evaluate(
        """async (frame) => {
          const {store} = await import('./store.js');
          while (!store.confidence[frame]) await new Promise((done) => setTimeout(done, 100));
        }""",
        STEPS,
    )
    editor.page.keyboard.press("Escape")
    editor.page.wait_for_selector("#propagate:enabled", timeout=PATIENCE_MS)
    return elapsed


@contextmanager
def _editing(video: Path) -> Iterator[tuple[Editor, psutil.Process]]:
    command = [sys.executable, "-m", "masktrail", "edit", video, "--no-browser"]
    names = (os.environ.get("MASKTRAIL_CHROMIUM", ""), "chromium", "chromium-browser")
    chromium = next(filter(None, map(shutil.which, names)), None)
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with sync_playwright() as playwright, subprocess.Popen(command, **output) as server:
        try:
            page = playwright.chromium.launch(executable_path=chromium).new_page(viewport=WINDOW)
            yield Editor(page, server.stdout.readline().strip()), psutil.Process(server.pid)
        finally:
            server.terminate()


def _long_video(clip: Clip, group: int, folder: Path) -> Path:
    """One group of pictures, repeated without being encoded again."""
    short, long = folder / "short.mp4", folder / "long.mp4"
    files = clip.frame_files()
    there_and_back = files + files[::-1]
    with av.open(short, "w") as container:
        stream = container.add_stream("libx264", FPS, {"preset": "veryfast", "sc_threshold": "0"})
        stream.width, stream.height = FULL_HD
        for index in range(group):
            picture = cv2.imread(there_and_back[index % len(there_and_back)])
            picture = cv2.resize(picture, FULL_HD, interpolation=cv2.INTER_CUBIC)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "bgr24")))
        container.mux(stream.encode())
    with av.open(long, "w") as container:
        for first in range(0, FRAMES, group):
            with av.open(short) as source:
                original = source.streams.video[0]
                if not first:
                    stream = container.add_stream_from_template(original)
                shift = int(first / (FPS * original.time_base))
                for packet in source.demux(original):
                    if packet.dts is not None:
                        packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                        packet.stream = stream
                        container.mux(packet)
    return long
