"""The peer that `accurate` is timed against: SAM 2.1 tiny as transformers runs it."""

import os
import statistics
import time

import cv2
import numpy as np
import torch
from transformers import Sam2VideoInferenceSession, Sam2VideoModel
from transformers.utils.constants import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD

from masktrail.arrays import Image, Mask
from masktrail.settings import Settings

SIDE = 1024
"""The side in pixels of the square that the stock model sees."""
FILLING_FRAMES = 7
"""The keyframe and six more. Earlier frames attend to a shorter memory and cost less."""
TIMED_FRAMES = 3
"""The fewest whose median ignores one disturbed frame."""
FRAMES_NEEDED = FILLING_FRAMES + TIMED_FRAMES


def seconds_per_frame(frames: list[Image], first_mask: Mask) -> float:
    """Wall time of one frame and one object on the CPU: float32, 1024 px, memory full.

    Resizing the frame and the mask is not timed, which favours the peer.
    """
    if len(frames) < FRAMES_NEEDED:
        raise ValueError(f"Timing needs {FRAMES_NEEDED} frames, not {len(frames)}.")
    model = Sam2VideoModel.from_pretrained(Settings().model, dtype=torch.float32)
    height, width = first_mask.shape
    state = Sam2VideoInferenceSession(video_height=height, video_width=width, dtype=torch.float32)
    mask = cv2.resize(first_mask.astype(np.float32), (SIDE, SIDE)) > 0.5
    state.add_mask_inputs(state.obj_id_to_idx(1), 0, torch.from_numpy(mask)[None, None])
    state.obj_with_new_inputs = [1]

    ours = torch.get_num_threads()
    torch.set_num_threads(os.cpu_count())  # Loading our model takes a core away.
    seconds = []
    for frame in frames[:FRAMES_NEEDED]:
        pixels = _model_input(frame)
        start = time.perf_counter()
        model(inference_session=state, frame=pixels)
        seconds.append(time.perf_counter() - start)
    torch.set_num_threads(ours)
    return statistics.median(seconds[FILLING_FRAMES:])


def _model_input(frame: Image) -> torch.Tensor:
    """Prepared by hand, because the stock processor needs torchvision."""
    scaled = cv2.resize(frame, (SIDE, SIDE)).astype(np.float32) / 255
    normalised = (scaled - IMAGENET_DEFAULT_MEAN) / np.array(IMAGENET_DEFAULT_STD)
    return torch.from_numpy(normalised).permute(2, 0, 1).float().contiguous()
