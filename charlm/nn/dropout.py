"""Dropout with four choices from each random number.

On a CPU, torch's own spends a quarter of a small model's training step on drawing them.
"""

import math

import torch
from torch import Tensor, nn

_LEVELS = 2**14  # the bits that are random in each quarter of a 62-bit number


class Dropout(nn.Module):
    def __init__(self, share: float) -> None:
        super().__init__()
        self.kept = math.ceil((1 - share) * _LEVELS)

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or self.kept == _LEVELS:
            return x
        numbers = torch.randint(2**62, [math.ceil(x.numel() / 4)], device=x.device)
        levels = numbers.view(torch.int16)[: x.numel()].view(x.shape) & (_LEVELS - 1)
        return x * (levels < self.kept) * (_LEVELS / self.kept)
