"""Generated clips with exact truth, for the demo, the tests and fitting the cue fusion."""

from masktrail.synthetic.demo import demo_scene
from masktrail.synthetic.scene import Scene
from masktrail.synthetic.variety import random_scene

__all__ = ["Scene", "demo_scene", "random_scene"]
