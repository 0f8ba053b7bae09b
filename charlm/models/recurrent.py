"""LSTM, GRU and plain RNN: torch's own layers between an embedding and a head."""

import torch
from torch import Tensor, nn

from charlm.config import Config
from charlm.models.dropout import Dropout
from charlm.models.module import LanguageModule

_LAYERS = {"lstm": nn.LSTM, "gru": nn.GRU, "rnn": nn.RNN}


class Recurrent(LanguageModule):
    def __init__(self, config: Config, dropout: float = 0.0) -> None:
        super().__init__()
        self.config = config
        self.embedding = nn.Embedding(config.vocab_size, config.embedding)
        self.layers = _LAYERS[config.family](
            config.embedding,
            config.width,
            config.layers,
            dropout=dropout if config.layers > 1 else 0.0,
            batch_first=True,
        )
        self.dropout = Dropout(dropout)
        self.head = nn.Linear(config.width, config.vocab_size)

    def start(self, rows: int) -> list[Tensor]:
        zeros = torch.zeros(rows, self.config.layers, self.config.width)
        return [zeros, zeros] if self.config.family == "lstm" else [zeros]

    def read(self, tokens: Tensor, state: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        # torch puts the layer first, and our states put the row first.
        before = tuple(part.transpose(0, 1).contiguous() for part in state)
        paired = self.config.family == "lstm"
        x, after = self.layers(self.embedding(tokens), before if paired else before[0])
        return x, [part.transpose(0, 1) for part in (after if paired else [after])]

    def read_packed(self, tokens: Tensor, starts: Tensor) -> Tensor:
        # The fused layers cannot reset in mid-row. They learn to, at the symbol that opens a text.
        return self.dropout(self.layers(self.embedding(tokens))[0])
