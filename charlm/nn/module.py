"""What the trained families have in common: an embedding, a body, and a head."""

from torch import Tensor, nn

TensorState = dict[str, Tensor]


class LanguageModule(nn.Module):
    embedding: nn.Embedding
    head: nn.Linear

    def start(self, rows: int) -> TensorState:
        """The state of sequences that have read nothing."""
        raise NotImplementedError

    def read(self, tokens: Tensor, state: TensorState) -> tuple[Tensor, TensorState]:
        """The head's input [rows, n, width] for tokens [rows, n], and the state after them."""
        raise NotImplementedError

    def read_packed(self, tokens: Tensor, starts: Tensor) -> Tensor:
        """The same from a new state, for rows in which a new text begins wherever `starts` is set."""
        raise NotImplementedError

    def step(
        self, tokens: Tensor, scored: Tensor, state: TensorState
    ) -> tuple[Tensor, TensorState]:
        """The logits after the places in `scored` alone, since the head is the largest matrix."""
        x, after = self.read(tokens, state)
        return self.head(x.index_select(1, scored)), after

    def forward(self, tokens: Tensor, starts: Tensor, targets: Tensor) -> Tensor:
        """The loss [rows, n] of each target, which is the token after the one in its place."""
        logits = self.head(self.read_packed(tokens, starts)).flatten(0, 1).float()
        losses = nn.functional.cross_entropy(logits, targets.flatten(), reduction="none")
        return losses.view_as(targets)
