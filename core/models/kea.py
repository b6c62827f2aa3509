"""KEA: Suresh & Ong 2021, "Using Knowledge-Embedded Attention to Augment Pre-trained Language Models
for Fine-Grained Emotion Recognition". Equation numbers are the paper's.
"""

import torch
from torch import Tensor, nn

from ...values import DIMENSIONS
from ..lexicon.lexicon import UNKNOWN


def attend(query: Tensor, keys: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """Eq. 1: the keys weighted by softmax(query · key), and those weights.

    The paper has neither the mask nor the scale. Without the first, a text's result depends on the
    padding of its batch. Without the second, the lexicon's keys start with no weight and get no gradient.
    """
    scores = (keys @ query[..., None]).squeeze(-1) / keys.shape[-1] ** 0.5
    weights = scores.masked_fill(~mask, -torch.inf).softmax(-1)
    return (weights[:, None] @ keys).squeeze(1), weights


class SentenceKea(nn.Module):
    """Figure 1b: the first token attends over the tokens and one key for each dimension of the lexicon."""

    def __init__(self, width: int, window: int) -> None:
        super().__init__()
        self.projections = nn.ModuleList(nn.Linear(window, width) for _ in DIMENSIONS)
        self.norm = nn.LayerNorm(width)

    def forward(self, hidden: Tensor, mask: Tensor, knowledge: Tensor) -> Tensor:
        """`knowledge` is (texts, 3, window): the lexicon's values at each token's place."""
        centred = knowledge - UNKNOWN
        emotional = torch.stack([project(centred[:, i]) for i, project in enumerate(self.projections)], dim=1)
        keys = self.norm(torch.cat([hidden, emotional], dim=1))
        return attend(hidden[:, 0], keys, nn.functional.pad(mask, (0, len(DIMENSIONS)), value=True))[0]
