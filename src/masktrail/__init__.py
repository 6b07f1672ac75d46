"""Label one frame of a video and get steady masks for all of it."""
