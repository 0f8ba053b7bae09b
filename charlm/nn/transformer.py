"""A decoder-only Transformer.

Pre-norm blocks with RMS norm, rotary positions, QK-norm and a ReLU² feed-forward. Each half of a
block also takes in a learned share of the previous position, which gives it two-character words
without spending an attention head on them.

Three options buy quality with lookups, which cost next to no time:
- `kv_heads`: heads share their keys and values, which also keeps the KV cache small.
- `shortcuts`: every block takes in the embedding anew, adds values looked up by token, and gates
  its heads.
- `pairs`: the commonest two-character sequences have embeddings of their own.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from charlm.model.config import PAIR_WIDTH, Architecture
from charlm.model.network import kv_cache
from charlm.nn.dropout import Dropout
from charlm.nn.module import LanguageModule, TensorState
from charlm.nn.operators import Attention, Linear, Lookup, Norm, Regroup, Rotary

_ROTARY_BASE = 1000.0
_SHIFTED = "shifted"  # in the state: side by side, all that the next position looks back at


class Positions(NamedTuple):
    """Where the tokens of one call stand. The same for every block."""

    cos: Tensor  # [n, head size / 2]
    sin: Tensor
    visible: Tensor | None  # [rows or 1, n, past + n]: what each may attend to; None: its window
    follows: Tensor | None  # [rows, n, 1]: 0 where a packed text begins


def delayed(x: Tensor, before: Tensor, follows: Tensor | None) -> Tensor:
    """What stood before each place of x [rows, n, width]. A lone place is spared the copies."""
    previous = before if x.shape[1] == 1 else torch.cat([before, x[:, :-1]], dim=1)
    return previous if follows is None else previous * follows


def last_position(x: Tensor) -> Tensor:
    return x if x.shape[1] == 1 else x[:, -1:]


class Shift(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.share = nn.Parameter(torch.linspace(0.0, 0.6, width))

    def forward(self, x: Tensor, before: Tensor, follows: Tensor | None) -> Tensor:
        return x + self.share * delayed(x, before, follows)


class Pairs(nn.Module):
    def __init__(self, sizes: Architecture) -> None:
        super().__init__()
        self.vocab_size = sizes.vocab_size
        self.lookup = Lookup(sizes.pairs)
        self.table = nn.Embedding(sizes.pairs + 1, PAIR_WIDTH)
        self.spread = Linear(PAIR_WIDTH, sizes.width, bias=False)
        nn.init.zeros_(self.table.weight)

    def forward(self, first: Tensor, second: Tensor) -> Tensor:
        return self.spread(self.table(self.lookup(first * self.vocab_size + second)))


class Shortcuts(nn.Module):
    def __init__(self, sizes: Architecture) -> None:
        super().__init__()
        self.shares = nn.ParameterList(
            torch.full([sizes.width], share) for share in (0.0, 0.1)[: 2 if sizes.pairs else 1]
        )
        self.values = nn.Embedding(sizes.vocab_size, sizes.shared_heads * sizes.head_size)
        self.gate = Linear(sizes.width, sizes.heads, bias=False)
        nn.init.normal_(self.values.weight, std=0.5)
        nn.init.zeros_(self.gate.weight)


class Block(nn.Module):
    def __init__(self, sizes: Architecture, dropout: float) -> None:
        super().__init__()
        width, inner = sizes.width, sizes.expansion * sizes.width
        shared = sizes.shared_heads * sizes.head_size
        self.heads, self.window = [sizes.heads, sizes.shared_heads], sizes.window
        self.widths = [width + shared, shared]
        self.norm, self.head_norm = Norm(width), Norm(sizes.head_size)
        self.rotary = Rotary(sizes.head_size)
        self.by_head, self.joined = Regroup(-1, sizes.head_size), Regroup(-1)
        self.attention = Attention(sizes.heads, sizes.shared_heads, sizes.head_size)
        self.attention_shift, self.feed_shift = Shift(width), Shift(width)
        self.shortcuts = Shortcuts(sizes) if sizes.shortcuts else None
        self.qkv = Linear(width, width + 2 * shared, bias=False)
        # A gate goes from 0 to 2, and doubling the weight is done once for all.
        self.attended = Linear(width, width, bias=False, gain=2.0 if sizes.shortcuts else 1.0)
        self.up = Linear(width, inner, bias=False)
        self.down = Linear(inner, width, bias=False)
        self.dropout = Dropout(dropout)
        nn.init.zeros_(self.attended.weight)
        nn.init.zeros_(self.down.weight)

    def forward(
        self,
        x: Tensor,
        tokens: Tensor,
        embedded: list[Tensor],
        positions: Positions,
        cache: list[Tensor],
        previous: list[Tensor],
    ) -> tuple[Tensor, list[Tensor], list[Tensor]]:
        """Gives also the grown KV cache, and the input of each half for the next call's `previous`."""
        if self.shortcuts:
            for share, source in zip(self.shortcuts.shares, embedded, strict=True):
                x = x + share * source
        attention_in = self.norm(x)
        mixed = self.attention_shift(attention_in, previous[0], positions.follows)
        attended, *cache = self._attend(mixed, tokens, positions, *cache)
        x = x + self.dropout(attended)
        feed_in = self.norm(x)
        active = self.up(self.feed_shift(feed_in, previous[1], positions.follows)).relu()
        return x + self.dropout(self.down(active * active)), cache, [attention_in, feed_in]

    def _attend(
        self, x: Tensor, tokens: Tensor, positions: Positions, keys: Tensor, values: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        qk, v = self.qkv(x).split(self.widths, dim=2)
        qk = self.head_norm(self.by_head(self.rotary(qk, positions.cos, positions.sin)))
        q, k = qk.to(v.dtype).split(self.heads, dim=2)
        if self.shortcuts:
            v = (v + self.shortcuts.values(tokens)).to(v.dtype)
        if positions.visible is None:
            out = self.attention.banded(q, k, self.by_head(v), self.window)
        else:
            out, keys, values = self.attention(
                q, k, self.by_head(v), positions.visible, keys, values
            )
        if self.shortcuts:
            out = out * self.shortcuts.gate(x).sigmoid()[..., None]
        return self.attended(self.joined(out)), keys, values


class Transformer(LanguageModule):
    cos: Tensor
    sin: Tensor

    def __init__(self, sizes: Architecture, dropout: float = 0.0) -> None:
        super().__init__()
        self.sizes = sizes
        self.embedding = nn.Embedding(sizes.vocab_size, sizes.width)
        self.pairs = Pairs(sizes) if sizes.pairs else None
        self.blocks = nn.ModuleList(Block(sizes, dropout) for _ in range(sizes.layers))
        self._delayed_widths = [sizes.width] * 2 * sizes.layers + [1] * bool(sizes.pairs)
        self.norm = Norm(sizes.width)
        self.head = Linear(sizes.width, sizes.vocab_size)
        self.dropout = Dropout(dropout)
        nn.init.normal_(self.embedding.weight, std=0.02 if sizes.tied else 1.0)
        if sizes.tied:
            self.head.weight = self.embedding.weight
        else:
            nn.init.zeros_(self.head.weight)

        half = sizes.head_size // 2
        speeds = _ROTARY_BASE ** -(torch.arange(half, device="cpu") / half)
        angles = torch.arange(sizes.context, device="cpu")[:, None] * speeds
        self.register_buffer("cos", angles.cos(), persistent=False)
        self.register_buffer("sin", angles.sin(), persistent=False)

    def start(self, rows: int) -> TensorState:
        sizes = self.sizes
        cache = self.cos.new_zeros(rows, sizes.shared_heads, 0, sizes.head_size)
        last = self.cos.new_zeros(rows, 1, sum(self._delayed_widths))
        caches = {name: cache for block in range(sizes.layers) for name in kv_cache(block)}
        return caches | {_SHIFTED: last}

    def cached(self, state: TensorState) -> int:
        """How many positions the KV cache holds."""
        keys, _ = kv_cache(0)
        return state[keys].shape[2]

    def read(self, tokens: Tensor, state: TensorState) -> tuple[Tensor, TensorState]:
        past = self.cached(state)
        every = torch.arange(past + tokens.shape[1], device=tokens.device)
        new = every[past:]
        visible = every <= new[None, :, None]
        return self._run(tokens, Positions(self.cos[new], self.sin[new], visible, None), state)

    def read_packed(self, tokens: Tensor, starts: Tensor) -> Tensor:
        rows, n = tokens.shape
        text = starts.cumsum(1)
        visible = (text[:, :, None] == text[:, None, :]).tril()
        positions = Positions(self.cos[:n], self.sin[:n], visible, (~starts)[..., None].float())
        return self._run(tokens, positions, self.start(rows))[0]

    def _run(
        self, tokens: Tensor, positions: Positions, state: TensorState, added: Tensor | None = None
    ) -> tuple[Tensor, TensorState]:
        previous = state[_SHIFTED].split(self._delayed_widths, dim=2)
        x = self.dropout(self.norm(self.embedding(tokens)))
        x = x if added is None else x + added
        embedded, looked_back = [x], []
        after: TensorState = {}
        if self.pairs:
            ids = tokens[..., None].float()
            before = delayed(ids, previous[-1], positions.follows)[..., 0].long()
            embedded.append(self.pairs(before, tokens))
            x = x + embedded[1]
        for i, block in enumerate(self.blocks):
            cache, own = [state[name] for name in kv_cache(i)], previous[2 * i : 2 * i + 2]
            x, cache, inputs = block(x, tokens, embedded, positions, cache, own)
            after.update(zip(kv_cache(i), cache, strict=True))
            looked_back += inputs
        last = last_position(torch.cat([*looked_back, ids] if self.pairs else looked_back, dim=2))
        return self.dropout(self.norm(x)), after | {_SHIFTED: last}
