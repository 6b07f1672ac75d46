"""Fit the weights of cosegmentation's finish on generated scenes alone: `make finish`.

The network has the fusion's shape and starts from its weights, since many planes are alike.
"""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import torch
from finish_episodes import record
from fit_fusion import BATCH, _loss
from network import FusionNetwork, _layer

from masktrail.cosegmentation.finish import WEIGHTS
from masktrail.cosegmentation.planes import PLANES
from masktrail.propagation import fusion

ROUNDS, EXAMPLES_PER_ROUND, STEPS_PER_ROUND = 12, 700, 500
PEAK_RATE = 1.5e-3
FIRST_SEED = 9_000_000

# fmt: off
MOST_ALIKE = (
    0, 1, 2, 8, 10, 6, 9, 11, 12, 13, 14, 24, 25, 26, 27, 23, 23, 23,
    28, 15, 29, 31, 36, None, None, None, 16, 18, 19, 20, 16, 18, 19, 20, None, None,
)
"""For each of the fusion's planes, the finish's plane that first takes its weights."""
# fmt: on


def starting_network() -> FusionNetwork:
    network = FusionNetwork()
    stored = onnx.load(fusion.WEIGHTS).graph.initializer
    network.load_state_dict({t.name: torch.tensor(onnx.numpy_helper.to_array(t)) for t in stored})
    old, network.full = network.full[0], _layer(PLANES, 16, size=1)
    with torch.no_grad():
        network.full[0].bias.copy_(old.bias)
        weights = network.full[0].weight.zero_()
        for theirs, ours in enumerate(MOST_ALIKE):
            if ours is not None:
                weights[:, ours] += old.weight[:, theirs]
    return network.to(memory_format=torch.channels_last)


def fit(output: Path) -> None:
    network, rng, kept = starting_network(), np.random.default_rng(0), []
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.03, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, PEAK_RATE, total_steps=ROUNDS * STEPS_PER_ROUND, pct_start=0.05
    )
    _export(network, output)
    for round_ in range(ROUNDS):
        kept.extend(record(FIRST_SEED + round_ * EXAMPLES_PER_ROUND, EXAMPLES_PER_ROUND, output))
        losses = []
        for _ in range(STEPS_PER_ROUND):
            loss = _loss(network, _batch(rng, kept))
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            schedule.step()
            losses.append(loss.item())
        _export(network, output)
        print(f"round {round_ + 1} of {ROUNDS}: loss {np.mean(losses):.4f}", flush=True)


def _batch(rng: np.random.Generator, kept: list[np.ndarray]) -> torch.Tensor:
    examples = []
    for index in rng.integers(len(kept), size=BATCH):
        example = kept[index][:: rng.choice([-1, 1]), :: rng.choice([-1, 1])]
        examples.append(example.swapaxes(0, 1) if rng.random() < 0.5 else example)
    return torch.from_numpy(np.array(examples)).permute(0, 3, 1, 2)


def _export(network: FusionNetwork, path: Path) -> None:
    sides = {"planes": {2: "height", 3: "width"}}
    example = (torch.zeros(1, PLANES, 64, 64),)
    torch.onnx.export(
        network, example, path, dynamo=False, input_names=["planes"], dynamic_axes=sides
    )


if __name__ == "__main__":
    torch.manual_seed(0)
    torch.set_num_threads(1)
    with TemporaryDirectory() as scratch:
        # The shipped weights stay whole until the new ones are finished.
        fit(fitted := Path(scratch) / WEIGHTS.name)
        shutil.copyfile(fitted, WEIGHTS)
