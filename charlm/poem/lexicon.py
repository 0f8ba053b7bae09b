"""A vocabulary seen through the rhyme book: arrays made once for each model."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from charlm.model.vocab import Mask, Vocab
from charlm.prosody.rhymes import PING, PING_GROUPS, ZE, look_up

_GROUP_BITS = 1 << np.arange(PING_GROUPS, dtype=np.uint32)


@dataclass(frozen=True)
class Lexicon:
    writable: Mask  # Han characters that a visitor's fonts will have
    tones: Mask  # [vocabulary, tone]: may stand where that tone is needed
    rhymes: Mask  # [group, vocabulary]
    code_points: NDArray[np.uint64]

    @cached_property
    def _rhyme_bits(self) -> NDArray[np.uint32]:
        return _GROUP_BITS @ self.rhymes

    def rhyming_in(self, groups: Mask) -> Mask:
        """The tokens [rows, vocabulary] that rhyme in any of each row's groups [rows, group]."""
        return (groups @ _GROUP_BITS)[:, None] & self._rhyme_bits != 0


@lru_cache(maxsize=8)
def lexicon_of(vocab: Vocab) -> Lexicon:
    code_points = np.array([ord(token[0]) for token in vocab.tokens], dtype=np.uint64)
    writable = vocab.han & (code_points <= 0xFFFF) & (code_points != ord("〇"))
    tones = np.zeros((len(vocab), 2), dtype=bool)
    rhymes = np.zeros((PING_GROUPS, len(vocab)), dtype=bool)
    for token in np.flatnonzero(writable).tolist():
        if entry := look_up(vocab.tokens[token]):
            tones[token] = PING in entry.safe_tones, ZE in entry.safe_tones
            for group in entry.attested_groups:
                rhymes[group, token] = PING in entry.safe_tones
    return Lexicon(writable, tones, rhymes, code_points)
