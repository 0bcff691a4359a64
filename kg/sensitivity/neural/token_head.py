"""Detectors of single words in context: a layer over each token's state, pooled over the post."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from kg.sensitivity.neural import runtime
from kg.sensitivity.neural.encoder import padded
from kg.sensitivity.regressor import Matrix

Weights = dict[str, Tensor]

DETECTORS = 128
SUM_SCALE = 0.04  # The strongest word says more than all of them together.
DROPOUT = 0.4
EPOCHS = 3
FEWEST_STEPS = 150
BATCH_POSTS = 64
LEARNING_RATE = 1.5e-3
WEIGHT_DECAY = 0.3


def train(
    states: Sequence[Tensor], shares: Matrix, importance: Sequence[float], seed: int
) -> Weights:
    """Learn to predict each column of `shares`, where it is not NaN."""
    place, rng = runtime.device(), np.random.default_rng(seed)
    torch.manual_seed(seed)
    sample = torch.cat(list(states[:: len(states) // 500 + 1])).float().to(place)
    centre, spread = sample.mean(0), sample.std(0) + 1e-6
    targets = torch.tensor(shares, dtype=torch.float32, device=place)
    detect = torch.nn.Linear(len(centre), DETECTORS, device=place)
    combine = torch.nn.Linear(2 * DETECTORS, shares.shape[1], device=place)
    combine.weight.data *= 0.3
    combine.bias.data = targets.nanmean(0).logit(1e-3)
    counted = ~targets.isnan() * torch.tensor(importance, device=place)
    targets = targets.nan_to_num()

    def weights() -> Weights:
        """With the scaling of the states folded in, which is cheaper than scaling them."""
        scaled = detect.weight / spread
        offset = detect.bias - scaled @ centre
        return {"detect": scaled, "offset": offset, "combine": combine.weight, "bias": combine.bias}

    lengths, batches = np.array([len(each) for each in states]), list[np.ndarray]()
    while len(batches) < max(FEWEST_STEPS, EPOCHS * len(states) / BATCH_POSTS):
        batches += runtime.shuffled_batches(lengths, BATCH_POSTS, rng)
    optimiser = torch.optim.AdamW(
        [*detect.parameters(), *combine.parameters()], weight_decay=WEIGHT_DECAY
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, LEARNING_RATE, len(batches), pct_start=0.1, anneal_strategy="linear"
    )
    for rows in batches:
        odds = _odds(weights(), [states[row] for row in rows], DROPOUT)
        optimiser.zero_grad()
        loss = functional.binary_cross_entropy_with_logits(odds, targets[rows], counted[rows])
        loss.backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        schedule.step()
    return {name: value.detach().cpu() for name, value in weights().items()}


def predict(heads: Sequence[Weights], states: Sequence[Tensor]) -> Matrix:
    """The mean of the heads' predicted shares."""
    placed = [{name: value.to(runtime.device()) for name, value in head.items()} for head in heads]
    shares = np.zeros((len(states), len(heads[0]["bias"])))
    for rows in runtime.by_length(states):
        batch = [states[row] for row in rows]
        odds = torch.stack([_odds(head, batch) for head in placed])
        shares[rows] = odds.sigmoid().mean(0).cpu().numpy()
    return shares


def _odds(head: Weights, states: Sequence[Tensor], dropout: float = 0) -> Tensor:
    place = head["bias"].device
    precision = torch.bfloat16 if runtime.has_fast_bfloat16(place) else torch.float32
    batch, real = (each.to(place) for each in padded(states))
    found = functional.linear(*(x.to(precision) for x in (batch, head["detect"], head["offset"])))
    found = found.relu() * real[..., None]
    total = found.sum(1).float() / real.sum(1, keepdim=True).sqrt()
    pooled = torch.cat([found.max(1).values.float(), SUM_SCALE * total], 1)
    return functional.linear(functional.dropout(pooled, dropout), head["combine"], head["bias"])
