"""Photograph the editor on the demo clip, for the README: `python docs/make_editor_picture.py`."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

import masktrail
from masktrail import LabelName
from masktrail.editor.naming import NEW_COLOURS
from masktrail.editor.server import open_server
from masktrail.runs.stored import open_run
from masktrail.synthetic import demo_scene

NAMES = ("fish", "starfish", "jellyfish")
CORRECTED, SHOWN = 70, 24

with TemporaryDirectory() as scratch, sync_playwright() as playwright:
    run = Path(scratch) / "run"
    masktrail.demo(run)
    truths = [truth for _, truth in demo_scene()]
    masktrail.propagate_to_folder(
        run / open_run(run).record.source.path,
        {0: truths[0], CORRECTED: truths[CORRECTED] == 1},
        run,
        labels={k + 1: LabelName(name, colour=NEW_COLOURS[k]) for k, name in enumerate(NAMES)},
    )
    with open_server(run) as server, server.in_background():
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 760})
        page.goto(server.url)
        page.wait_for_selector("#picture[data-frame]")
        page.locator("#frame-number").fill(str(SHOWN))
        page.keyboard.press("Enter")
        page.wait_for_selector(f"#picture[data-frame='{SHOWN}']")
        page.screenshot(path=Path(__file__).with_name("editor.jpg"), quality=88)
