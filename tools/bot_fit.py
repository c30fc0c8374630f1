"""Fitting `advanced`'s card play by the gradient of a softened form of its choice."""

import numpy as np
from bot_lessons import POINTS, SUMS, Batch, Floats, Sections, weights_in
from scipy import special

from hearts_env.bots.stages import STAGES

RATES = (0.2, 0.4, 0.2, 0.015, 0.05)  # Adam's first steps, for each sum
MOMENTUM, MEMORY = 0.9, 0.98
EPOCHS = 8
RESOLVE = 3.0  # how sharply the softened bot turns to the moon as the prospect passes zero
WORST_SLIP = 25.0  # in the teacher's logits, beyond which they say little
SLIP_WEIGHT = 0.5  # of the expected slip, beside the cross-entropy
EDGE_WEIGHT = 2.0  # of a point that a card won when it was played out
# A rival's moon costs the bot only 9 points of edge, so three bots that heed just their own would
# each leave the stopping to the others, and could be farmed. So it is made to cost this much more.
DREAD = 90.0
LEAK = 0.1  # of the gradient that would bring a clipped alarm back within its range
PULL, STAGE_PULL = 0.005, 0.03  # towards zero, and towards the weight's mean over the stages


def _gradients(batch: Batch, weights: list[Floats]) -> list[Floats]:
    """Uphill, for the likelihood of the teacher's cards and for what the bot's own would gain."""
    decision = batch.decision
    firsts = np.flatnonzero(np.diff(decision, prepend=-1))

    def total(rows: Floats) -> Floats:
        return np.add.reduceat(rows, firsts)

    def behind_best(rows: Floats) -> Floats:
        return np.maximum.reduceat(rows, firsts)[decision] - rows

    def softmax(rows: Floats) -> Floats:
        powers = np.exp(-behind_best(rows))
        return powers / total(powers)[decision]

    points, against_moon, for_moon, level, prospect = (
        batch.offsets[which] + batch.slopes[which] @ weights[which].ravel() for which in SUMS
    )
    alarm, shoots = level.clip(0, 1)[decision], special.expit(RESOLVE * prospect)
    evading, shooting = softmax(points + alarm * against_moon), softmax(for_moon)
    chance = evading + shoots[decision] * (shooting - evading)
    slip = behind_best(np.log(batch.taught + 1e-30)).clip(max=WORST_SLIP)
    won = batch.outcomes[:, 0] - DREAD * batch.outcomes[:, 1]
    gain = batch.taught / (chance + 1e-4) - SLIP_WEIGHT * slip + EDGE_WEIGHT * won
    if_evading, if_shooting = total(gain * evading), total(gain * shooting)
    by_points = (1 - shoots)[decision] * evading * (gain - if_evading[decision])
    by_alarm = total(by_points * against_moon)
    beyond = level - level.clip(0, 1)
    by_sum = (
        by_points,
        by_points * alarm,
        shoots[decision] * shooting * (gain - if_shooting[decision]),
        by_alarm * np.where(beyond == 0, 1, LEAK * (beyond * by_alarm < 0)),
        shoots * (1 - shoots) * (if_shooting - if_evading),
    )
    return [by_sum[which].astype(np.float32) @ batch.slopes[which] for which in SUMS]


def fit(sections: Sections, batches: list[Batch]) -> None:
    """Move the weights in `sections` on by Adam. Those of POINTS become tables by stage."""
    names = [weights_in(sections, which) for which in SUMS]
    shapes = [STAGES if which == POINTS else (1, 1) for which in SUMS]
    weights = [
        np.array([np.broadcast_to(sections[s][name], shape) for s, name in each], np.float32)
        for each, shape in zip(names, shapes, strict=True)
    ]
    moments, steps = (
        [np.zeros((2, *each.shape), np.float32) for each in weights],
        EPOCHS * len(batches),
    )
    for step in range(steps):
        gradients = _gradients(batches[step % len(batches)], weights)
        for w, gradient, (mean, square), rate in zip(
            weights, gradients, moments, RATES, strict=True
        ):
            slope = gradient.reshape(w.shape)
            pull = PULL * w + STAGE_PULL * (w - w.mean(axis=(1, 2), keepdims=True))
            slope -= pull * slope.any(axis=(1, 2), keepdims=True)  # a weight not in use stays
            mean += (1 - MOMENTUM) * (slope - mean)
            square += (1 - MEMORY) * (slope**2 - square)
            spread = np.sqrt(square / (1 - MEMORY ** (step + 1))) + 0.1
            w += rate * (1 - step / steps) * mean / spread
    for each, fitted in zip(names, weights, strict=True):
        for (section, name), w in zip(each, fitted, strict=True):
            sections[section][name] = w.squeeze()
