"""The torch families as a Network, and their weights as arrays."""

from typing import Any

import numpy as np
import torch
from torch.overrides import TorchFunctionMode

from charlm.config import Config
from charlm.models import PAIR_KEYS, State, Weights
from charlm.models.module import LanguageModule
from charlm.models.pointer import PointerTransformer
from charlm.models.recurrent import Recurrent
from charlm.models.transformer import Transformer
from charlm.vocab import Floats, Ids


def new_module(config: Config, dropout: float = 0.0) -> LanguageModule:
    if config.family != "transformer":
        return Recurrent(config, dropout)
    return (PointerTransformer if config.window else Transformer)(config, dropout)


def _stored(module: LanguageModule) -> dict[str, torch.Tensor]:
    """The parameters, a tied one once, and the keys of any lookup."""
    keys = {name: b for name, b in module.named_buffers() if not b.is_floating_point()}
    return dict(module.named_parameters()) | keys


def stored_weights(module: LanguageModule) -> Weights:
    """Half precision halves the download and moves the loss by less than 0.001."""
    return {
        name: (t.half() if t.is_floating_point() else t).detach().cpu().numpy()
        for name, t in _stored(module).items()
    }


class _Uninitialised(TorchFunctionMode):
    """Skips `nn.init`, which on the meta device spends a second importing torch's compiler."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if getattr(func, "__module__", None) == torch.nn.init.__name__:
            return kwargs["tensor"]
        return func(*args, **kwargs or {})


def load_module(config: Config, weights: Weights, dropout: float = 0.0) -> LanguageModule:
    # Shapes first, without memory: a config may claim any size.
    with torch.device("meta"), _Uninitialised():
        expected = {name: p.shape for name, p in _stored(new_module(config)).items()}
    if expected != {name: array.shape for name, array in weights.items()}:
        raise ValueError("the weights do not have the shapes that config.json describes")
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise ValueError("some weights are not finite numbers")
    if PAIR_KEYS in weights and (np.diff(weights[PAIR_KEYS].astype(np.int64)) <= 0).any():
        raise ValueError("its pairs are not in order")
    module = new_module(config, dropout)
    with torch.no_grad():
        for name, tensor in _stored(module).items():
            tensor.copy_(torch.tensor(weights[name]))
    return module.eval()


class TorchNetwork:
    def __init__(self, module: LanguageModule) -> None:
        self.module = module
        self.memory = sum(parameter.nbytes for parameter in module.parameters())

    def start(self, rows: int = 1) -> State:
        return [part.numpy() for part in self.module.start(rows)]

    @torch.inference_mode()
    def step(self, tokens: Ids, state: State) -> tuple[Floats, State]:
        ids, *before = map(torch.from_numpy, (tokens, *state))
        logits, after = self.module.step(ids, torch.tensor([ids.shape[1] - 1]), before)
        return logits[:, 0].numpy(), [part.numpy() for part in after]

    @torch.no_grad()
    def score(self, tokens: Ids) -> Floats:
        ids = torch.from_numpy(tokens).to(self.module.head.weight.device)
        starts = torch.zeros_like(ids[:, 1:], dtype=torch.bool)
        return -self.module(ids[:, :-1], starts, ids[:, 1:]).cpu().numpy()
