"""What the trained families have in common: an embedding, a body, and a head."""

import torch
from torch import Tensor, nn


class LanguageModule(nn.Module):
    embedding: nn.Embedding
    head: nn.Linear

    def start(self, rows: int) -> list[Tensor]:
        """The state of sequences that have read nothing."""
        raise NotImplementedError

    def read(self, tokens: Tensor, state: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        """The head's input [rows, n, width] for tokens [rows, n], and the state after them."""
        raise NotImplementedError

    def read_packed(self, tokens: Tensor, starts: Tensor) -> Tensor:
        """The same from a new state, for rows in which a new text begins wherever `starts` is set."""
        raise NotImplementedError

    def forward(self, tokens: Tensor, starts: Tensor | None = None) -> Tensor:
        """The logits [rows, n, vocabulary] at every place, with no cache."""
        if starts is None:
            starts = torch.zeros_like(tokens, dtype=torch.bool)
        return self.head(self.read_packed(tokens, starts))
