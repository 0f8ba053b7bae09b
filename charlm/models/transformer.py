"""A decoder-only Transformer.

Pre-norm blocks with RMS norm, rotary positions, QK-norm and a ReLU² feed-forward. Each half of a
block also takes in a learned share of the previous position, which gives it two-character words
without spending an attention head on them.

Three options buy quality with lookups, which cost next to no time:
- `kv_heads`: heads share their keys and values, which also keeps the cache small.
- `shortcuts`: every block takes in the embedding anew, adds values looked up by token, and gates
  its heads.
- `pairs`: the commonest two-character sequences have embeddings of their own.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from charlm.config import PAIR_WIDTH, Config
from charlm.models.dropout import Dropout
from charlm.models.module import LanguageModule
from charlm.models.operators import Attention, Lookup, Norm, Regroup, Rotary

_ROTARY_BASE = 1000.0


class Places(NamedTuple):
    """Where the tokens of one call stand. The same for every block."""

    cos: Tensor  # [n, head size / 2]
    sin: Tensor
    visible: Tensor | None  # [rows or 1, n, past + n]: what each may attend to; None: its window
    follows: Tensor | None  # [rows, n, 1]: 0 where a packed text begins


def delayed(x: Tensor, before: Tensor, follows: Tensor | None) -> Tensor:
    """What stood before each place of x [rows, n, width]. A lone place is spared the copies."""
    previous = before if x.shape[1] == 1 else torch.cat([before, x[:, :-1]], dim=1)
    return previous if follows is None else previous * follows


def last_place(x: Tensor) -> Tensor:
    return x if x.shape[1] == 1 else x[:, -1:]


class Shift(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.share = nn.Parameter(torch.linspace(0.0, 0.6, width))

    def forward(self, x: Tensor, before: Tensor, follows: Tensor | None) -> Tensor:
        return x + self.share * delayed(x, before, follows)


class Pairs(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.vocab_size = config.vocab_size
        self.lookup = Lookup(config.pairs)
        self.table = nn.Embedding(config.pairs + 1, PAIR_WIDTH)
        self.spread = nn.Linear(PAIR_WIDTH, config.width, bias=False)
        nn.init.zeros_(self.table.weight)

    def forward(self, first: Tensor, second: Tensor) -> Tensor:
        return self.spread(self.table(self.lookup(first * self.vocab_size + second)))


class Shortcuts(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.shares = nn.ParameterList(
            torch.full([config.width], share) for share in (0.0, 0.1)[: 2 if config.pairs else 1]
        )
        self.values = nn.Embedding(config.vocab_size, config.shared_heads * config.head_size)
        self.gate = nn.Linear(config.width, config.heads, bias=False)
        nn.init.normal_(self.values.weight, std=0.5)
        nn.init.zeros_(self.gate.weight)


class Block(nn.Module):
    def __init__(self, config: Config, dropout: float) -> None:
        super().__init__()
        width, inner = config.width, config.expansion * config.width
        shared = config.shared_heads * config.head_size
        self.heads, self.window = [config.heads, config.shared_heads], config.window
        self.widths = [width + shared, shared]
        self.norm, self.head_norm = Norm(width), Norm(config.head_size)
        self.rotary = Rotary(config.head_size)
        self.by_head, self.joined = Regroup(-1, config.head_size), Regroup(-1)
        self.attention = Attention(config.heads, config.shared_heads, config.head_size)
        self.attention_shift, self.feed_shift = Shift(width), Shift(width)
        self.shortcuts = Shortcuts(config) if config.shortcuts else None
        self.qkv = nn.Linear(width, width + 2 * shared, bias=False)
        self.attended = nn.Linear(width, width, bias=False)
        self.up = nn.Linear(width, inner, bias=False)
        self.down = nn.Linear(inner, width, bias=False)
        self.dropout = Dropout(dropout)
        nn.init.zeros_(self.attended.weight)
        nn.init.zeros_(self.down.weight)

    def forward(
        self,
        x: Tensor,
        tokens: Tensor,
        embedded: list[Tensor],
        places: Places,
        cache: list[Tensor],
        befores: list[Tensor],
    ) -> tuple[Tensor, list[Tensor], list[Tensor]]:
        """Gives also the grown cache, and the input of each half for the next call's `befores`."""
        if self.shortcuts:
            for share, source in zip(self.shortcuts.shares, embedded, strict=True):
                x = x + share * source
        attention_in = self.norm(x)
        mixed = self.attention_shift(attention_in, befores[0], places.follows)
        attended, *cache = self._attend(mixed, tokens, places, *cache)
        x = x + self.dropout(attended)
        feed_in = self.norm(x)
        active = self.up(self.feed_shift(feed_in, befores[1], places.follows)).relu()
        return x + self.dropout(self.down(active * active)), cache, [attention_in, feed_in]

    def _attend(
        self, x: Tensor, tokens: Tensor, places: Places, keys: Tensor, values: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        qk, v = self.qkv(x).split(self.widths, dim=2)
        qk = self.head_norm(self.by_head(self.rotary(qk, places.cos, places.sin)))
        q, k = qk.to(v.dtype).split(self.heads, dim=2)
        if self.shortcuts:
            v = (v + self.shortcuts.values(tokens)).to(v.dtype)
        if places.visible is None:
            out = self.attention.banded(q, k, self.by_head(v), self.window)
        else:
            out, keys, values = self.attention(q, k, self.by_head(v), places.visible, keys, values)
        weight = self.attended.weight
        if self.shortcuts:  # a gate goes from 0 to 2, and doubling the weight is done once for all
            out, weight = out * self.shortcuts.gate(x).sigmoid()[..., None], 2 * weight
        return nn.functional.linear(self.joined(out), weight), keys, values


class Transformer(LanguageModule):
    cos: Tensor
    sin: Tensor

    def __init__(self, config: Config, dropout: float = 0.0) -> None:
        super().__init__()
        self.config = config
        self.embedding = nn.Embedding(config.vocab_size, config.width)
        self.pairs = Pairs(config) if config.pairs else None
        self.blocks = nn.ModuleList(Block(config, dropout) for _ in range(config.layers))
        self._delayed_widths = [config.width] * 2 * config.layers + [1] * bool(config.pairs)
        self.norm = Norm(config.width)
        self.head = nn.Linear(config.width, config.vocab_size)
        self.dropout = Dropout(dropout)
        nn.init.normal_(self.embedding.weight, std=0.02 if config.tied else 1.0)
        if config.tied:
            self.head.weight = self.embedding.weight
        else:
            nn.init.zeros_(self.head.weight)

        half = config.head_size // 2
        speeds = _ROTARY_BASE ** -(torch.arange(half, device="cpu") / half)
        angles = torch.arange(config.context, device="cpu")[:, None] * speeds
        self.register_buffer("cos", angles.cos(), persistent=False)
        self.register_buffer("sin", angles.sin(), persistent=False)

    def start(self, rows: int) -> list[Tensor]:
        """Each block's keys and values; then, side by side, all that the next place looks back at."""
        config = self.config
        cache = self.cos.new_zeros(rows, config.shared_heads, 0, config.head_size)
        last = self.cos.new_zeros(rows, 1, sum(self._delayed_widths))
        return [cache, cache] * config.layers + [last]

    def read(self, tokens: Tensor, state: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        past = state[0].shape[2]
        every = torch.arange(past + tokens.shape[1], device=tokens.device)
        new = every[past:]
        visible = every <= new[None, :, None]
        return self._run(tokens, Places(self.cos[new], self.sin[new], visible, None), state)

    def read_packed(self, tokens: Tensor, starts: Tensor) -> Tensor:
        rows, n = tokens.shape
        text = starts.cumsum(1)
        visible = (text[:, :, None] == text[:, None, :]).tril()
        places = Places(self.cos[:n], self.sin[:n], visible, (~starts)[..., None].float())
        return self._run(tokens, places, self.start(rows))[0]

    def _run(
        self, tokens: Tensor, places: Places, state: list[Tensor], added: Tensor | None = None
    ) -> tuple[Tensor, list[Tensor]]:
        befores = state[-1].split(self._delayed_widths, dim=2)
        x = self.dropout(self.norm(self.embedding(tokens)))
        x = x if added is None else x + added
        embedded, caches, looked_back = [x], [], []
        if self.pairs:
            ids = tokens[..., None].float()
            previous = delayed(ids, befores[-1], places.follows)[..., 0].long()
            embedded.append(self.pairs(previous, tokens))
            x = x + embedded[1]
        for i, block in enumerate(self.blocks):
            own = slice(2 * i, 2 * i + 2)
            x, cache, inputs = block(x, tokens, embedded, places, state[own], befores[own])
            caches += cache
            looked_back += inputs
        last = last_place(torch.cat([*looked_back, ids] if self.pairs else looked_back, dim=2))
        return self.dropout(self.norm(x)), [*caches, last]
