"""KEA: Suresh & Ong 2021, "Using Knowledge-Embedded Attention to Augment Pre-trained Language Models
for Fine-Grained Emotion Recognition". Equation numbers are the paper's.

Each pooling takes the encoder's states, the padding mask and `knowledge`: (texts, the lexicon's dimensions, window),
the lexicon's values at each token's place, less an unknown word's. It gives a vector a text, and its attention.
"""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence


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

    def __init__(self, width: int, window: int, dimensions: int) -> None:
        super().__init__()
        self.width = width
        self.projections = nn.ModuleList(nn.Linear(window, width) for _ in range(dimensions))
        self.norm = nn.LayerNorm(width)

    def emotional_encoding(self, knowledge: Tensor) -> Tensor:
        return torch.stack([project(knowledge[:, i]) for i, project in enumerate(self.projections)], dim=1)

    def forward(self, hidden: Tensor, mask: Tensor, knowledge: Tensor) -> tuple[Tensor, Tensor]:
        keys = self.norm(torch.cat([hidden, self.emotional_encoding(knowledge)], dim=1))
        return attend(hidden[:, 0], keys, nn.functional.pad(mask, (0, len(self.projections)), value=True))


class Concatenation(SentenceKea):
    """Section IV-D (i), the baseline of sentence-level KEA: the same encoding beside the first token, unattended."""

    def __init__(self, width: int, window: int, dimensions: int) -> None:
        super().__init__(width, window, dimensions)
        self.width = width * (1 + dimensions)

    def forward(self, hidden: Tensor, mask: Tensor, knowledge: Tensor) -> tuple[Tensor, Tensor]:
        return self.norm(torch.cat([hidden[:, :1], self.emotional_encoding(knowledge)], dim=1)).flatten(1), hidden[
            :, :0, 0
        ]


class BiLstm(nn.Module):
    """Gives each token's state, and the last state of each direction. Neither direction reads padding."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(inputs, width // 2, batch_first=True, bidirectional=True)

    def forward(self, tokens: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        states, (last, _) = self.lstm(pack_padded_sequence(tokens, mask.sum(1).cpu(), True, enforce_sorted=False))
        return pad_packed_sequence(states, True)[0], last.transpose(0, 1).flatten(1)


class WordKea(nn.Module):
    """Figure 1c and Eq. 3: the first token attends over a BiLSTM's states."""

    def __init__(self, width: int, window: int, dimensions: int) -> None:
        super().__init__()
        self.width = width
        self.reader = BiLstm(width + dimensions, width)
        self.norm = nn.LayerNorm(width)

    def read(self, hidden: Tensor, mask: Tensor, knowledge: Tensor) -> tuple[Tensor, Tensor]:
        """Eq. 2: each token's state with its word's values."""
        return self.reader(torch.cat([hidden, knowledge.narrow(2, 0, hidden.shape[1]).mT], dim=-1), mask)

    def forward(self, hidden: Tensor, mask: Tensor, knowledge: Tensor) -> tuple[Tensor, Tensor]:
        return attend(hidden[:, 0], self.norm(self.read(hidden, mask, knowledge)[0]), mask)


class LastStates(WordKea):
    """Section IV-D (ii), the baseline of word-level KEA: the same BiLSTM, with no attention."""

    def forward(self, hidden: Tensor, mask: Tensor, knowledge: Tensor) -> tuple[Tensor, Tensor]:
        return self.norm(self.read(hidden, mask, knowledge)[1]), hidden[:, :0, 0]


POOLINGS: dict[str, type[SentenceKea | WordKea]] = {
    "kea-sentence": SentenceKea,
    "kea-word": WordKea,
    "concat": Concatenation,
    "bilstm": LastStates,
}
