"""EMD-VAD: Park et al. 2021, "Dimensional Emotion Detection from Categorical Emotion".

Equation numbers are the paper's. Distributions are tensors of (texts, 3 dimensions, emotions), with the
emotions in the model's own order; `coordinates` is (3 dimensions, emotions). Only the loss sorts them.
"""

import torch
from torch import Tensor, nn


def squared_emd(target: Tensor, predicted: Tensor, weights: Tensor | float = 1.0) -> Tensor:
    """Eq. 3: the squared differences between two cumulative distributions, summed."""
    return (weights * (target.cumsum(-1) - predicted.cumsum(-1)).square()).sum(-1)


def interclass_emd(target: Tensor, predicted: Tensor, ascending: Tensor) -> Tensor:
    """Eq. 4: Eq. 3 on normalised distributions, weighted by the gaps between neighbouring emotions.

    The paper takes the gap to the previous emotion. The gap to the next one is the stretch over which
    the two step functions differ, and so their true distance. A text with no label has no distribution
    to compare with, and counts 0.
    """
    gaps = torch.diff(ascending, append=ascending[..., -1:])
    return squared_emd(normalised(target), normalised(predicted), gaps) * (target.sum(-1) > 0)


def intraclass_emd(target: Tensor, predicted: Tensor) -> Tensor:
    """Eq. 5: Eq. 3 on [p, 1 - p] for each emotion. Both CDFs end at 1, so one term is left."""
    return (target - predicted).square()


def emd_loss(votes: Tensor, predicted: Tensor, coordinates: Tensor, *, multi_label: bool) -> Tensor:
    """Eq. 7 for each text: the sum over V, A and D of Eq. 6, or of Eq. 3 where a text has one label."""
    ascending, order = coordinates.sort(stable=True)
    target = votes[:, order]
    predicted = predicted.gather(-1, order.expand_as(predicted))
    if not multi_label:
        return squared_emd(target, predicted).sum(-1)
    return (interclass_emd(target, predicted, ascending) + intraclass_emd(target, predicted).mean(-1)).sum(-1)


def cross_entropy(votes: Tensor, predicted: Tensor, *, multi_label: bool) -> Tensor:
    """Table 3's first model: in place of Eq. 7, a loss that ignores the order of the emotions."""
    target = votes[:, None].expand_as(predicted)
    if multi_label:
        return nn.functional.binary_cross_entropy(predicted, target, reduction="none").mean(-1).sum(-1)
    return -(target * predicted.clamp_min(1e-12).log()).sum((-1, -2))


def expectation(predicted: Tensor, coordinates: Tensor) -> Tensor:
    """Eq. 8: V, A and D. They lie between 0 and 1 if `predicted` is normalised."""
    return (predicted * coordinates).sum(-1)


def joint_probability(predicted: Tensor) -> Tensor:
    """Eq. 2 and 9: P(v) P(a) P(d) for each emotion, as a geometric mean so that 0.5 is a threshold."""
    return predicted.prod(-2).pow(1 / 3)


def normalised(distribution: Tensor) -> Tensor:
    return distribution / distribution.sum(-1, keepdim=True).clamp_min(1e-12)


class EmdHead(nn.Module):
    """Figure 1a: a distribution over the emotions for each of V, A and D."""

    coordinates: Tensor

    def __init__(self, width: int, coordinates: Tensor, *, multi_label: bool) -> None:
        super().__init__()
        self.multi_label = multi_label
        self.register_buffer("coordinates", coordinates)
        self.linear = nn.Linear(width, coordinates.numel())

    def forward(self, pooled: Tensor) -> Tensor:
        logits = self.linear(pooled).unflatten(-1, self.coordinates.shape)
        return logits.sigmoid() if self.multi_label else logits.softmax(-1)


class EmdRegression(nn.Module):
    """Section 3.2.2: a linear layer and a ReLU on each distribution. It starts as Eq. 8."""

    def __init__(self, coordinates: Tensor) -> None:
        super().__init__()
        self.weight = nn.Parameter(coordinates.clone())
        self.bias = nn.Parameter(torch.zeros(len(coordinates)))

    def forward(self, predicted: Tensor) -> Tensor:
        return (expectation(predicted, self.weight) + self.bias).relu()
