from itertools import islice

import numpy as np
from PIL import Image

import masktrail
from masktrail.metrics import temporal_consistency


def test_each_term_of_a_whole_scene_does_its_work_on_garden(real_clips, monkeypatch):
    truths = [np.array(Image.open(p)) for p in sorted(real_clips.glob("scenes/truth/garden/*"))]
    sky = truths[0][40, 10]

    def sky_found_and_jitter():
        results = masktrail.propagate(real_clips / "scenes/frames/garden", {0: truths[0]})
        masks = [result.labels for result in islice(results, 46)]
        scores = [frame.score for frame in temporal_consistency(masks)][5:35]
        return (masks[45][truths[45] == sky] == sky).mean(), 1 - np.mean(scores)

    found, jitter = sky_found_and_jitter()
    monkeypatch.setattr("masktrail.propagation.scenery.UNLIKENESS_COST", 0.0)
    monkeypatch.setattr("masktrail.propagation.scenery.STAYING_ODDS", 0.0)
    found_without, jitter_without = sky_found_and_jitter()
    assert found > found_without
    assert jitter < jitter_without / 2
