import os
from pathlib import Path

import hypothesis
import pytest

from masktrail.synthetic import demo_scene

# Seeded, and with no deadline, since a kernel's first call compiles it.
hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def demo_clip():
    """The frames of the demo, and their truths."""
    frames, truths = zip(*demo_scene(), strict=True)
    return list(frames), list(truths)


@pytest.fixture(scope="session")
def real_clips():
    folder = Path(os.environ.get("MASKTRAIL_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the real clips are absent: set MASKTRAIL_DATA to their folder")
    return folder
