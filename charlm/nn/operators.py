"""Standard operations, each a module so that the export can put one ONNX node in its place."""

import torch
from torch import Tensor, nn


class Linear(nn.Linear):
    """With a constant factor on its weight."""

    def __init__(self, inputs: int, outputs: int, bias: bool = True, gain: float = 1.0) -> None:
        super().__init__(inputs, outputs, bias)
        self.gain = gain

    def forward(self, x: Tensor) -> Tensor:
        weight = self.weight if self.gain == 1 else self.gain * self.weight
        return nn.functional.linear(x, weight, self.bias)


class Norm(nn.Module):
    """RMS norm, with no learned scale."""

    EPSILON = 1e-6

    def __init__(self, size: int) -> None:
        super().__init__()
        self.size = size

    def forward(self, x: Tensor) -> Tensor:
        x = x.float()
        return x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + self.EPSILON)


class Regroup(nn.Module):
    """Reshapes all but the first two axes."""

    def __init__(self, *shape: int) -> None:
        super().__init__()
        self.shape = shape

    def forward(self, x: Tensor) -> Tensor:
        return x.reshape(*x.shape[:2], *self.shape)


class Rotary(nn.Module):
    """Turns each head of x [rows, n, heads * size] by angles [n, size / 2]."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.size = size

    def forward(self, x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
        halves = x.unflatten(2, (-1, 2, self.size // 2))
        sines = torch.stack([-sin, sin], dim=1)[:, None]
        return (halves * cos[:, None, None] + halves.flip(3) * sines).flatten(2)


class Attention(nn.Module):
    """Heads in groups that share keys and values.

    q, k, v and the result are [rows, n, heads or groups, size]; a cache is [rows, groups, past, size].
    """

    def __init__(self, heads: int, groups: int, size: int) -> None:
        super().__init__()
        self.heads, self.groups, self.size = heads, groups, size

    def forward(
        self, q: Tensor, k: Tensor, v: Tensor, visible: Tensor, keys: Tensor, values: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        (rows, n, _, _), groups, size = q.shape, self.groups, self.size
        q, k, v = (
            part.unflatten(2, (groups, -1)).transpose(1, 2).reshape(rows, groups, -1, size)
            for part in (q, k, v)
        )
        keys = torch.cat([keys.to(v.dtype), k], dim=2)
        values = torch.cat([values.to(v.dtype), v], dim=2)
        # Plain products: at these lengths they beat torch's fused kernel on a CPU.
        scores = (q @ keys.transpose(2, 3)).unflatten(2, (n, -1)) * size**-0.5
        scores = scores + torch.where(visible, 0.0, -torch.inf)[:, None, :, None]
        out = scores.softmax(-1).flatten(2, 3) @ values
        return out.unflatten(2, (n, -1)).transpose(1, 2).flatten(2, 3), keys, values

    def banded(self, q: Tensor, k: Tensor, v: Tensor, window: int) -> Tensor:
        """Each place sees `window` places back. Rows are cut up, so the cost is linear in n."""
        rows, n, _, _ = q.shape
        q, k, v = (
            nn.functional.pad(part, (0, 0, 0, 0, 0, -n % window)).unflatten(1, (-1, window))
            for part in (q, k, v)
        )
        keys, values = (
            nn.functional.pad(part, (0, 0, 0, 0, 0, 0, 1, -1)).flatten(0, 1) for part in (k, v)
        )
        own = torch.arange(q.shape[1] * window, device=q.device).view(-1, window)
        seen = torch.cat([own - window, own], dim=1)[:, None]
        back = own[..., None] - seen
        visible = ((seen >= 0) & (back >= 0) & (back <= window)).repeat(rows, 1, 1)
        pieces = (part.flatten(0, 1) for part in (q, k, v))
        out, _, _ = self(*pieces, visible, keys.transpose(1, 2), values.transpose(1, 2))
        return out.reshape(rows, -1, self.heads, self.size)[:, :n]


class Lookup(nn.Module):
    """Numbers the known keys from 1, and gives 0 for any other."""

    known: Tensor  # ascending

    def __init__(self, count: int) -> None:
        super().__init__()
        self.register_buffer("known", torch.arange(count))

    def forward(self, keys: Tensor) -> Tensor:
        numbers = torch.searchsorted(self.known, keys, right=True)
        return numbers * (self.known[numbers - 1] == keys)
