"""A torch module as a Network: for validating while it trains, and as the engine's reference."""

import torch

from charlm.model.network import State
from charlm.model.vocab import Floats, Ids
from charlm.nn.module import LanguageModule


class TorchNetwork:
    def __init__(self, module: LanguageModule) -> None:
        self.module = module
        self.memory = sum(parameter.nbytes for parameter in module.parameters())

    def start(self, rows: int = 1) -> State:
        return {name: part.numpy() for name, part in self.module.start(rows).items()}

    @torch.inference_mode()
    def step(self, tokens: Ids, state: State) -> tuple[Floats, State]:
        ids, before = torch.from_numpy(tokens), {n: torch.from_numpy(a) for n, a in state.items()}
        logits, after = self.module.step(ids, torch.tensor([ids.shape[1] - 1]), before)
        return logits[:, 0].numpy(), {name: part.numpy() for name, part in after.items()}

    @torch.no_grad()
    def score(self, tokens: Ids) -> Floats:
        ids = torch.from_numpy(tokens).to(self.module.head.weight.device)
        starts = torch.zeros_like(ids[:, 1:], dtype=torch.bool)
        return -self.module(ids[:, :-1], starts, ids[:, 1:]).cpu().numpy()
