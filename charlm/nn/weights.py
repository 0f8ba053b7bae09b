"""From an architecture to its torch module, and between a module and a checkpoint's weights."""

from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from charlm.model.config import Architecture
from charlm.model.network import Weights, check_weights
from charlm.nn.module import LanguageModule
from charlm.nn.pointer import PointerTransformer
from charlm.nn.recurrent import Recurrent
from charlm.nn.transformer import Transformer


def new_module(architecture: Architecture, dropout: float = 0.0) -> LanguageModule:
    if architecture.family != "transformer":
        return Recurrent(architecture, dropout)
    return (PointerTransformer if architecture.window else Transformer)(architecture, dropout)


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


def require_fitting(architecture: Architecture, weights: Weights) -> None:
    """Raises ValueError. It takes no memory, whatever size the architecture claims."""
    with torch.device("meta"), _Uninitialised():
        stored = _stored(new_module(architecture))
    check_weights(weights, {name: tuple(tensor.shape) for name, tensor in stored.items()})


def load_module(
    architecture: Architecture, weights: Weights, dropout: float = 0.0
) -> LanguageModule:
    require_fitting(architecture, weights)
    module = new_module(architecture, dropout)
    with torch.no_grad():
        for name, tensor in _stored(module).items():
            tensor.copy_(torch.tensor(weights[name]))
    return module.eval()
