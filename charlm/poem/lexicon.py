"""A vocabulary seen through a rhyme book: arrays made once for each model."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from charlm.model.vocab import Mask, Vocab
from charlm.prosody.books import RhymeBook
from charlm.prosody.entries import PING, ZE, Entry
from charlm.text.errors import CharlmError


@dataclass(frozen=True)
class Lexicon:
    writable: Mask  # Han characters that a visitor's fonts will have
    tones: Mask  # [vocabulary, tone]: may stand where that tone is needed
    rhymes: Mask  # [平 group, vocabulary]
    code_points: NDArray[np.uint64]
    entries: dict[int, Entry]  # of the writable tokens

    @cached_property
    def usual_tones(self) -> Mask:
        """[tone, vocabulary]: what the checker takes, which is more than a writer relies on."""
        usual = np.zeros(self.tones.T.shape, dtype=bool)
        for tone in (PING, ZE):
            usual[tone, [t for t, entry in self.entries.items() if tone in entry.usual_tones]] = (
                True
            )
        return usual

    @cached_property
    def unsure(self) -> Mask:
        """The tokens that have a usual tone which is not a safe one."""
        unsure: Mask = (self.usual_tones != self.tones.T).any(0)
        return unsure

    @cached_property
    def _by_reading(self) -> dict[tuple[int, int], list[int]]:
        tokens: dict[tuple[int, int], list[int]] = defaultdict(list)
        for token, entry in self.entries.items():
            for reading in entry.usual.readings:
                tokens[reading].append(token)
        return tokens

    def usual_rhymes(self, group: int, tone: int) -> Mask:
        rhymes = np.zeros(len(self.writable), dtype=bool)
        rhymes[self._by_reading.get((group, tone), [])] = True
        return rhymes

    @cached_property
    def safe_rhymes(self) -> Mask:
        """[tone, group, vocabulary]: the rhymes that a writer relies on, 仄 ones too."""
        groups = 1 + max(len(self.rhymes), *(group for group, _ in self._by_reading), 0)
        rhymes = np.zeros((2, groups, len(self.writable)), dtype=bool)
        rhymes[PING, : len(self.rhymes)] = self.rhymes
        for group in range(groups):
            rhymes[ZE, group] = self.usual_rhymes(group, ZE) & self.tones[:, ZE]
        return rhymes

    @cached_property
    def _group_bits(self) -> NDArray[np.uint32]:
        return (1 << np.arange(len(self.rhymes))).astype(np.uint32)

    @cached_property
    def _rhyme_bits(self) -> NDArray[np.uint32]:
        return self._group_bits @ self.rhymes

    def rhyming_in(self, groups: Mask) -> Mask:
        """The tokens [rows, vocabulary] that rhyme in any of each row's groups [rows, group]."""
        return (groups @ self._group_bits)[:, None] & self._rhyme_bits != 0


def too_few_rhymes(model_name: str) -> CharlmError:
    return CharlmError(
        f"{model_name} knows too few characters to rhyme; ask for a free poem.",
        "此模型识字太少，无法押韵；请选“不拘格律”。",
    )


@lru_cache(maxsize=16)
def lexicon_of(vocab: Vocab, book: RhymeBook) -> Lexicon:
    code_points = np.array([ord(token[0]) for token in vocab.tokens], dtype=np.uint64)
    writable = vocab.han & (code_points <= 0xFFFF) & (code_points != ord("〇"))
    tones = np.zeros((len(vocab), 2), dtype=bool)
    rhymes = np.zeros((book.ping_groups, len(vocab)), dtype=bool)
    entries = {}
    for token in np.flatnonzero(writable).tolist():
        if entry := book.look_up(vocab.tokens[token]):
            entries[token] = entry
            tones[token] = PING in entry.safe_tones, ZE in entry.safe_tones
            for group in entry.attested_groups:
                rhymes[group, token] = PING in entry.safe_tones
    return Lexicon(writable, tones, rhymes, code_points, entries)


@lru_cache(maxsize=8)
def misleading_words(book: RhymeBook) -> frozenset[str]:
    """Those that settle a polyphone otherwise than a writer, who goes by characters, takes it."""
    found = set()
    for key, row in book.words.items():
        if row[0] == "=" and (entry := book.look_up(key[key.index(".") - 1])):
            settled = book.readings_in(entry, row)
            assumed = {(group, PING) for group in entry.attested_groups if PING in entry.safe_tones}
            if entry.safe_tones - {tone for _, tone in settled} or assumed - settled:
                found.add(key.replace(".", ""))
    return frozenset(found)
