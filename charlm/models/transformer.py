"""A decoder-only Transformer.

Pre-norm blocks with RMS norm, rotary positions, QK-norm and a ReLU² feed-forward. Each half of a
block also takes in a learned share of the previous position, which gives it two-character words
without spending an attention head on them.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from charlm.config import Config
from charlm.models.module import LanguageModule

_EXPANSION = 3
_ROTARY_BASE = 1000.0


class Places(NamedTuple):
    """Where the tokens of one call stand. The same for every block."""

    cos: Tensor  # [n, 1, head size]
    sin: Tensor
    hidden: Tensor | None  # [rows or 1, 1, n, past + n]: added to attention scores
    follows: Tensor | None  # [rows, n, 1]: 0 where a packed text begins


def _norm(x: Tensor) -> Tensor:
    x = x.float()
    return x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6)


class Shift(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.share = nn.Parameter(torch.linspace(0.0, 0.6, width))

    def forward(self, x: Tensor, before: Tensor, follows: Tensor | None) -> Tensor:
        previous = torch.cat([before, x[:, :-1]], dim=1)
        return x + self.share * (previous if follows is None else previous * follows)


class Block(nn.Module):
    STATE = 4  # keys, values, and the last input of each half

    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.heads, self.head_size = heads, width // heads
        self.attention_shift, self.feed_shift = Shift(width), Shift(width)
        self.qkv = nn.Linear(width, 3 * width, bias=False)
        self.attended = nn.Linear(width, width, bias=False)
        self.up = nn.Linear(width, _EXPANSION * width, bias=False)
        self.down = nn.Linear(_EXPANSION * width, width, bias=False)
        self.dropout = nn.Dropout(dropout)
        nn.init.zeros_(self.attended.weight)
        nn.init.zeros_(self.down.weight)

    def forward(
        self, x: Tensor, places: Places, state: list[Tensor]
    ) -> tuple[Tensor, list[Tensor]]:
        keys, values, before_attention, before_feed = state
        attention_in = _norm(x)
        mixed = self.attention_shift(attention_in, before_attention, places.follows)
        attended, keys, values = self._attend(mixed, places, keys, values)
        x = x + self.dropout(attended)
        feed_in = _norm(x)
        active = self.up(self.feed_shift(feed_in, before_feed, places.follows)).relu()
        x = x + self.dropout(self.down(active * active))
        return x, [keys, values, attention_in[:, -1:], feed_in[:, -1:]]

    def _attend(
        self, x: Tensor, places: Places, keys: Tensor, values: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        rows, heads, size = x.shape[0], self.heads, self.head_size
        qk, v = self.qkv(x).view(rows, -1, 3 * heads, size).split([2 * heads, heads], dim=2)
        qk = _norm(qk)
        qk = qk * places.cos + torch.cat(qk.split(size // 2, dim=-1)[::-1], dim=-1) * places.sin
        q, k = qk.to(v.dtype).transpose(1, 2).split(heads, dim=1)
        keys = torch.cat([keys.to(v.dtype), k], dim=2)  # [rows, heads, past + n, size]
        values = torch.cat([values.to(v.dtype), v.transpose(1, 2)], dim=2)
        # Plain products: at these lengths they beat the fused kernel on a CPU, and they export.
        scores = q @ keys.transpose(2, 3) * size**-0.5
        if places.hidden is not None:
            scores = scores + places.hidden
        out = (scores.softmax(-1) @ values).transpose(1, 2).reshape(rows, -1, heads * size)
        return self.attended(out), keys, values


class Transformer(LanguageModule):
    cos: Tensor
    sin: Tensor

    def __init__(self, config: Config, dropout: float = 0.0) -> None:
        super().__init__()
        self.config = config
        self.embedding = nn.Embedding(config.vocab_size, config.width)
        self.blocks = nn.ModuleList(
            Block(config.width, config.heads, dropout) for _ in range(config.layers)
        )
        self.head = nn.Linear(config.width, config.vocab_size)
        self.dropout = nn.Dropout(dropout)
        nn.init.normal_(self.embedding.weight, std=0.02 if config.tied else 1.0)
        if config.tied:
            self.head.weight = self.embedding.weight
        else:
            nn.init.zeros_(self.head.weight)

        half = config.width // config.heads // 2
        speeds = _ROTARY_BASE ** -(torch.arange(half, device="cpu") / half)
        angles = torch.arange(config.context, device="cpu")[:, None, None] * speeds
        self.register_buffer("cos", torch.cat([angles.cos(), angles.cos()], -1), persistent=False)
        self.register_buffer("sin", torch.cat([-angles.sin(), angles.sin()], -1), persistent=False)

    def start(self, rows: int = 1) -> list[Tensor]:
        width, heads = self.config.width, self.config.heads
        cache = self.cos.new_zeros(rows, heads, 0, width // heads)
        before = self.cos.new_zeros(rows, 1, width)
        return [cache, cache, before, before] * self.config.layers

    def read(self, tokens: Tensor, state: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        past = state[0].shape[2]
        every = torch.arange(past + tokens.shape[1], device=tokens.device)
        new = every[past:]
        hidden = torch.where(every <= new[:, None], 0.0, -torch.inf)
        return self._run(tokens, Places(self.cos[new], self.sin[new], hidden, None), state)

    def read_packed(self, tokens: Tensor, starts: Tensor) -> Tensor:
        rows, n = tokens.shape
        text = starts.cumsum(1)
        visible = (text[:, :, None] == text[:, None, :]).tril()
        hidden = torch.where(visible, 0.0, -torch.inf)[:, None]
        places = Places(self.cos[:n], self.sin[:n], hidden, (~starts)[..., None].float())
        return self._run(tokens, places, self.start(rows))[0]

    def _run(
        self, tokens: Tensor, places: Places, state: list[Tensor]
    ) -> tuple[Tensor, list[Tensor]]:
        x = self.dropout(_norm(self.embedding(tokens)))
        after: list[Tensor] = []
        for i, block in enumerate(self.blocks):
            x, block_state = block(x, places, state[i * Block.STATE : (i + 1) * Block.STATE])
            after += block_state
        return self.dropout(_norm(x)), after
