"""The torch families as a Network, and their weights as arrays."""

import numpy as np
import torch

from charlm.config import Config
from charlm.models import State, Weights
from charlm.models.module import LanguageModule
from charlm.models.recurrent import Recurrent
from charlm.models.transformer import Transformer
from charlm.vocab import Floats, Ids


def new_module(config: Config, dropout: float = 0.0) -> LanguageModule:
    family = Transformer if config.family == "transformer" else Recurrent
    return family(config, dropout)


def stored_weights(module: LanguageModule) -> Weights:
    """Half precision halves the download and moves the loss by less than 0.001."""
    return {name: p.detach().cpu().half().numpy() for name, p in module.named_parameters()}


def load_module(config: Config, weights: Weights, dropout: float = 0.0) -> LanguageModule:
    # Shapes first, without memory: a config may claim any size.
    with torch.device("meta"):
        expected = {name: p.shape for name, p in new_module(config).named_parameters()}
    if expected != {name: array.shape for name, array in weights.items()}:
        raise ValueError("the weights do not have the shapes that config.json describes")
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise ValueError("some weights are not finite numbers")
    module = new_module(config, dropout)
    with torch.no_grad():
        for name, parameter in module.named_parameters():
            parameter.copy_(torch.tensor(weights[name]))
    return module.eval()


class TorchNetwork:
    def __init__(self, module: LanguageModule) -> None:
        self.module = module
        self.memory = sum(parameter.nbytes for parameter in module.parameters())

    def start(self) -> State:
        return [part.numpy() for part in self.module.start()]

    @torch.inference_mode()
    def step(self, tokens: Ids, state: State) -> tuple[Floats, State]:
        x, after = self.module.read(torch.from_numpy(tokens), list(map(torch.from_numpy, state)))
        return self.module.head(x[:, -1]).numpy(), [part.numpy() for part in after]

    @torch.no_grad()
    def score(self, tokens: Ids) -> Floats:
        ids = torch.from_numpy(tokens).to(self.module.head.weight.device)
        log_probs = self.module(ids[:, :-1]).float().log_softmax(-1)
        return log_probs.gather(-1, ids[:, 1:, None])[..., 0].cpu().numpy()
