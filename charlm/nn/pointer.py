"""A Transformer for long texts: its blocks see a short window, and a pointer sees the whole context.

The pointer scores every token read so far as a candidate for the next one, in one softmax with the
head's logits. That lets the model repeat a name that it never learnt, for the cost of one head.
"""

import torch
from torch import Tensor, nn

from charlm.model.config import Architecture
from charlm.model.network import POINTER_BIAS
from charlm.nn.module import TensorState
from charlm.nn.operators import Linear
from charlm.nn.transformer import Positions, Transformer, delayed, last_position

_SIZE = 64
_NEAR = 8  # distances well below this count alike
_FLOOR = 1e-37  # keeps a logarithm finite
# In the state: the last query, and the key and the token of each place in the context.
_QUERY, _KEYS, _TOKENS = "pointer.query", "pointer.keys", "pointer.tokens"


class PointerTransformer(Transformer):
    def __init__(self, sizes: Architecture, dropout: float = 0.0) -> None:
        super().__init__(sizes, dropout)
        self.pointer = Linear(sizes.width, 2 * _SIZE, bias=False)
        self.recency = nn.Parameter(torch.tensor([0.6, -4.0]))  # a slope and an offset
        self.voice = nn.Parameter(torch.zeros(sizes.width))

    def start(self, rows: int) -> TensorState:
        """The bias is 0 unless a caller changes it. That of the first place also scales its voice."""
        zeros = self.cos.new_zeros
        return super().start(rows) | {
            _QUERY: zeros(rows, 1, _SIZE),
            _KEYS: zeros(rows, 0, _SIZE),
            _TOKENS: zeros(rows, 0),
            POINTER_BIAS: zeros(rows, 1, self.sizes.context),
        }

    def step(
        self, tokens: Tensor, scored: Tensor, state: TensorState
    ) -> tuple[Tensor, TensorState]:
        query, keys, text, bias = (state[name] for name in (_QUERY, _KEYS, _TOKENS, POINTER_BIAS))
        n, past, cached = tokens.shape[1], text.shape[1], self.cached(state)
        text = torch.cat([text, tokens.float()], dim=1)
        ids = text.long()
        every = torch.arange(past + n, device=tokens.device)
        new = every[past:]
        # The KV cache may have lost what lies before the window.
        back = new[None, :, None] - every[past - cached :]
        visible = (back >= 0) & (back <= self.sizes.window)
        positions = Positions(self.cos[new], self.sin[new], visible, None)
        x, state = self._run(tokens, positions, state, self._voice(ids) * bias[:, :, :1].exp())

        queries, own = self._queries_and_keys(x, query)
        keys = torch.cat([keys, own], dim=1)
        back = new.index_select(0, scored)[:, None] - every
        scores = self._scores(queries.index_select(1, scored), keys, back)
        logits = self.head(x.index_select(1, scored))
        both = torch.cat([logits, scores + bias[:, :, : past + n]], dim=2).softmax(2)
        size = self.sizes.vocab_size
        pointed = both[:, :, size:]
        odds = both[:, :, :size].scatter_add(2, ids[:, None].expand_as(pointed), pointed)
        own_state = {_QUERY: last_position(queries), _KEYS: keys, _TOKENS: text, POINTER_BIAS: bias}
        return (odds + _FLOOR).log(), state | own_state

    def forward(self, tokens: Tensor, starts: Tensor, targets: Tensor) -> Tensor:
        """Each row is one text. Only the target's odds are summed, which is far cheaper to learn."""
        rows, n = tokens.shape
        state = self.start(rows)
        positions = Positions(self.cos[:n], self.sin[:n], None, None)
        x, _ = self._run(tokens, positions, state, self._voice(tokens))
        every = torch.arange(n, device=tokens.device)
        scores = self._scores(*self._queries_and_keys(x, state[_QUERY]), every[:, None] - every)
        logits = self.head(x).float()
        from_head, of_target = logits.logsumexp(2), logits.gather(2, targets[..., None])[..., 0]
        top = torch.maximum(from_head, scores.amax(2)).detach()
        pointed = (scores - top[..., None]).exp()
        right = (pointed * (tokens[:, None] == targets[..., None])).sum(2) + (of_target - top).exp()
        return (pointed.sum(2) + (from_head - top).exp()).log() - (right + _FLOOR).log()

    def _voice(self, text: Tensor) -> Tensor:
        """The first token names the book. It soon leaves the window, so every place is told it."""
        return self.voice * self.embedding(text[:, :1])

    def _queries_and_keys(self, x: Tensor, query_before: Tensor) -> tuple[Tensor, Tensor]:
        """A token's key holds the query that it answered, so like contexts find like tokens."""
        queries, own = self.pointer(x).split([_SIZE, _SIZE], dim=2)
        return queries, own + delayed(queries, query_before.to(queries.dtype), None)

    def _scores(self, queries: Tensor, keys: Tensor, back: Tensor) -> Tensor:
        """`back` [queries, keys] is how far before each query each key stands."""
        slope, offset = self.recency
        recency = offset - slope * (back.float().abs() + _NEAR).log()
        matches = (queries @ keys.transpose(1, 2)).float() * _SIZE**-0.5
        return matches + torch.where(back >= 0, recency, -torch.inf)
