"""LSTM, GRU and plain RNN: torch's own layers between an embedding and a head."""

import torch
from torch import Tensor, nn

from charlm.model.config import Architecture
from charlm.nn.dropout import Dropout
from charlm.nn.module import LanguageModule, TensorState
from charlm.nn.operators import Linear

_LAYERS = {"lstm": nn.LSTM, "gru": nn.GRU, "rnn": nn.RNN}


class Recurrent(LanguageModule):
    def __init__(self, sizes: Architecture, dropout: float = 0.0) -> None:
        super().__init__()
        self.sizes = sizes
        self.embedding = nn.Embedding(sizes.vocab_size, sizes.embedding)
        self.layers = _LAYERS[sizes.family](
            sizes.embedding,
            sizes.width,
            sizes.layers,
            dropout=dropout if sizes.layers > 1 else 0.0,
            batch_first=True,
        )
        self.dropout = Dropout(dropout)
        self.head = Linear(sizes.width, sizes.vocab_size)

    def start(self, rows: int) -> TensorState:
        zeros = torch.zeros(rows, self.sizes.layers, self.sizes.width)
        return dict.fromkeys(
            ("hidden", "cell") if self.sizes.family == "lstm" else ["hidden"], zeros
        )

    def read(self, tokens: Tensor, state: TensorState) -> tuple[Tensor, TensorState]:
        # torch puts the layer first, and our states put the row first.
        before = {name: part.transpose(0, 1).contiguous() for name, part in state.items()}
        x = self.embedding(tokens)
        if "cell" in state:
            x, (hidden, cell) = self.layers(x, (before["hidden"], before["cell"]))
            return x, {"hidden": hidden.transpose(0, 1), "cell": cell.transpose(0, 1)}
        x, hidden = self.layers(x, before["hidden"])
        return x, {"hidden": hidden.transpose(0, 1)}

    def read_packed(self, tokens: Tensor, starts: Tensor) -> Tensor:
        # The fused layers cannot reset in mid-row. They learn to, at the symbol that opens a text.
        return self.dropout(self.layers(self.embedding(tokens))[0])
