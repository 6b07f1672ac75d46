"""Fit the fusion's weights on generated scenes alone: `make fusion`.

One process records examples with the latest weights while this one learns from those so far.
"""

import argparse
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import torch
from episodes import QUANTUM, record
from network import FusionNetwork
from torch import Tensor
from torch.nn import functional

from masktrail.propagation.fusion import WEIGHTS

EXAMPLES_PER_ROUND = 1500
ROUNDS_KEPT = 24
"""Older examples are dropped. These take 12 GB."""

STEPS_PER_ROUND, BATCH = 850, 16
PEAK_RATE = 3e-3
MISS_COST = 0.2
"""Extra weight on the object: a part once dropped is harder to regain than a leak is to shed."""

FIRST_SEED = 1_000_000
"""Far from the seeds that tests and benchmarks use."""


def fit(network: FusionNetwork, rounds: int, output: Path, first_seed: int = FIRST_SEED) -> None:
    rng = np.random.default_rng(0)
    optimiser = torch.optim.AdamW(network.parameters(), PEAK_RATE, weight_decay=0.03, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, PEAK_RATE, total_steps=rounds * STEPS_PER_ROUND, pct_start=0.05
    )
    kept = [record(first_seed, EXAMPLES_PER_ROUND, None)]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as recorder:
        for round_ in range(1, rounds + 1):
            seed = first_seed + round_ * EXAMPLES_PER_ROUND
            fresh = recorder.submit(
                record, seed, EXAMPLES_PER_ROUND, output if round_ > 1 else None
            )
            losses = []
            for _ in range(STEPS_PER_ROUND):
                loss = _loss(network, _batch(rng, kept))
                optimiser.zero_grad()
                loss.backward()
                torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
                optimiser.step()
                schedule.step()
                losses.append(loss.item())
            kept = [*kept, fresh.result()][-ROUNDS_KEPT:]
            network.export(output)
            print(f"round {round_} of {rounds}: loss {np.mean(losses):.4f}", flush=True)


def _batch(rng: np.random.Generator, kept: list[np.ndarray]) -> Tensor:
    """No plane has a direction, so a mirrored or transposed example is as good as a new one."""
    examples = []
    for source in rng.integers(len(kept), size=BATCH):
        example = kept[source][rng.integers(EXAMPLES_PER_ROUND)]
        example = example[:: rng.choice([-1, 1]), :: rng.choice([-1, 1])]
        examples.append(example.swapaxes(0, 1) if rng.random() < 0.5 else example)
    return torch.from_numpy(np.array(examples)).permute(0, 3, 1, 2)


def _loss(network: FusionNetwork, batch: Tensor) -> Tensor:
    """Cross-entropy keeps the log-odds honest; the soft overlap makes small objects count."""
    with torch.autocast("cpu", torch.bfloat16):
        log_odds = network(batch[:, :-1].bfloat16().mul_(QUANTUM))[:, 0].float()
    known, truth = (batch[:, -1] >= 0).float(), batch[:, -1].clamp(min=0) / 127
    entropy = functional.binary_cross_entropy_with_logits(
        log_odds, truth, known * (1 + MISS_COST * truth)
    )
    share = log_odds.sigmoid() * known
    both = (share * truth).sum((1, 2))
    either = (share + truth).sum((1, 2)) - both
    return entropy + 0.2 * (1 - (both + 50) / (either + 50)).mean()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=50)
    parser.add_argument("--output", type=Path, default=WEIGHTS)
    arguments = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(1)
    fit(FusionNetwork().to(memory_format=torch.channels_last), arguments.rounds, arguments.output)
