"""The weights that a run starts from: new ones, a base model's, or an n-gram's counts."""

import numpy as np
import torch

from charlm.model import prefix
from charlm.model.checkpoint import Checkpoint
from charlm.model.config import Architecture
from charlm.model.network import PAIR_KEYS, Weights
from charlm.model.ngram import count_ngrams
from charlm.model.vocab import UNKNOWN_ID, Ids, Vocab
from charlm.nn.weights import new_module, stored_weights
from training.batches.rows import LEARNT, START, lay_out
from training.corpus.documents import Document
from training.kinds import TextKind

_PAIR_COUNT = 30  # the embedding of a rarer pair would only learn its few places by heart
_BLOCK_OUTPUTS = ("attended.", "down.", "shortcuts.shares.")  # all that a block adds to the stream


def common_pairs(documents: list[Document], kind: TextKind, vocab: Vocab, most: int) -> Ids:
    """The keys of the commonest pairs of tokens, ascending."""
    if not most:
        return np.zeros(0, dtype=np.int64)
    texts = (text.tokens.astype(np.int64) for text in kind.sequences(documents, vocab))
    keys, counts = np.unique(
        np.concatenate([t[:-1] * len(vocab) + t[1:] for t in texts]), return_counts=True
    )
    commonest = np.argsort(-counts, kind="stable")[:most]
    return np.sort(keys[commonest[counts[commonest] >= _PAIR_COUNT]])


def new_weights(architecture: Architecture, vocab: Vocab, pairs: Ids, seed: int) -> Weights:
    torch.manual_seed(seed)
    module = new_module(architecture)
    with torch.no_grad():  # the model starts out knowing how common each character is
        module.head.bias.copy_(torch.from_numpy(vocab.log_frequencies))
    return stored_weights(module) | ({PAIR_KEYS: pairs} if architecture.pairs else {})


def grown_weights(base: Checkpoint, vocab: Vocab, seed: int) -> Weights:
    """The base's weights for a larger vocabulary.

    A new character starts near the unknown symbol, which is what the base read it as, and a new
    book starts as the symbol for any novel.
    """
    old = base.vocab
    any_book = old.symbol_ids.get(prefix.NOVEL, UNKNOWN_ID)
    rows = np.array(
        [old.symbol_ids.get(symbol, any_book) for symbol in vocab.symbols]
        + [old.ids.get(token, UNKNOWN_ID) for token in vocab.counts]
    )
    new = (rows == UNKNOWN_ID) & vocab.ordinary
    rng = np.random.default_rng(seed)
    weights = dict(base.weights)
    if PAIR_KEYS in weights:  # new symbols move every character's id up, in the same order
        moved = np.array([*map(vocab.symbol_ids.get, old.symbols), *map(vocab.ids.get, old.counts)])
        first, second = moved[np.array(np.divmod(weights[PAIR_KEYS], len(old)))]
        weights[PAIR_KEYS] = first * len(vocab) + second
    for name in weights:
        if name.endswith(("embedding.weight", "head.weight", "head.bias", "values.weight")):
            grown = weights[name][rows].astype(np.float32)
            if name == "head.bias":  # the new characters share the odds that "unknown" had
                grown[new] -= np.log(max(new.sum(), 1))
            else:
                grown[new] += rng.normal(0, 0.1 * grown.std(), grown[new].shape)
            weights[name] = grown.astype(np.float16)
    return weights


def counted_weights(
    architecture: Architecture, vocab: Vocab, kind: TextKind, documents: list[Document]
) -> Weights:
    pieces = [(s.prefix, s.tokens) for s in kind.sequences(documents, vocab)]
    tokens, roles = lay_out([pieces], sum(len(opening) + len(text) for opening, text in pieces))
    return count_ngrams(architecture, tokens.astype(np.int64), roles == START, roles == LEARNT)


def deepened(weights: Weights, layers: int, wanted: int) -> Weights:
    """With more blocks, spread evenly. Each is a copy of the one before that adds nothing yet."""
    sources = [block * layers // wanted for block in range(wanted)]
    deeper = {name: array for name, array in weights.items() if not name.startswith("blocks.")}
    for block, source in enumerate(sources):
        for name, array in weights.items():
            if (part := name.removeprefix(f"blocks.{source}.")) != name:
                silent = source in sources[:block] and part.startswith(_BLOCK_OUTPUTS)
                deeper[f"blocks.{block}.{part}"] = np.zeros_like(array) if silent else array
    return deeper
