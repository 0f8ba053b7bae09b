"""What the poems show of usage: which characters answer each other or share a scene, and stock words."""

from collections import Counter
from itertools import permutations

import numpy as np

from charlm.model.network import Weights
from charlm.prosody.forms import FORMS, form_of
from charlm.prosody.usage import words_of
from charlm.text.script import BLANK, to_simplified
from training.corpus.poems.verse import verse_lines

_CHARACTERS, _PARTNERS, _DIMENSIONS = 5000, 1500, 32
_STOCK_WORDS = 1500
_SCENE_CHARACTERS, _SCENE_DIMENSIONS = 2500, 48
_PRIOR = 10  # meetings granted to every two characters, so that chance ones count for little


def measure_usage(poems: list[str]) -> Weights:
    pairs: Counter[tuple[str, str]] = Counter()
    words: Counter[str] = Counter()
    quatrains = []
    count = 0
    for poem in poems:
        lines = verse_lines(to_simplified(poem))
        if (form := form_of(lines)) and BLANK not in poem:
            count += len(lines)
            quatrains += [lines] * (form == FORMS["七绝"])
            words.update(words_of(lines))
            for first, second in ((lines[a], lines[b]) for a, b in form.shape.facing):
                pairs.update(zip(first + second, second + first, strict=True))
    stock = words.most_common(_STOCK_WORDS)
    rates: Weights = {
        "words": np.array([[ord(c) for c in word] for word, _ in stock], dtype=np.int32),
        "word_rates": np.array([n / count for _, n in stock], dtype=np.float32),
    }
    return _partner_vectors(pairs) | _scene_vectors(quatrains) | rates


def _scene_vectors(quatrains: list[list[str]]) -> Weights:
    """The product of two is about the log of how much oftener than by chance they share a 七绝."""
    totals = Counter(character for lines in quatrains for character in "".join(lines))
    index = {c: i for i, (c, _) in enumerate(totals.most_common(_SCENE_CHARACTERS))}
    size = len(index) + 1  # the last stands for all the rest
    # Without the endings, which meet for their rhyme.
    ids = np.array([[[index.get(c, size - 1) for c in s[:-1]] for s in q] for q in quatrains])
    met = sum(
        np.bincount((ids[:, i, :, None] * size + ids[:, j, None]).ravel(), minlength=size**2)
        for i, j in permutations(range(4), 2)
    )
    met = np.reshape(met, (size, size))[:-1, :-1]
    by_chance = np.outer(met.sum(1), met.sum(1)) / met.sum()
    affinity = np.log((met + _PRIOR) / (by_chance + _PRIOR))
    np.fill_diagonal(affinity, 0)
    values, vectors = np.linalg.eigh(affinity)
    strongest = vectors[:, -_SCENE_DIMENSIONS:] * np.sqrt(values[-_SCENE_DIMENSIONS:].clip(0))
    return {
        "scene_characters": np.array([ord(character) for character in index], dtype=np.int32),
        "scene_vectors": np.round(strongest * 127).clip(-127, 127).astype(np.int8),
    }


def _partner_vectors(pairs: Counter[tuple[str, str]]) -> Weights:
    """Characters of one class (numbers, colours, verbs) face the same partners in 律诗."""
    totals: Counter[str] = Counter()
    for (character, _), n in pairs.items():
        totals[character] += n
    index = {character: i for i, (character, _) in enumerate(totals.most_common(_CHARACTERS))}
    counts = np.zeros((len(index), min(len(index), _PARTNERS)))
    for (character, partner), n in pairs.items():
        if character in index and index.get(partner, _PARTNERS) < _PARTNERS:
            counts[index[character], index[partner]] = n
    # Partners mostly have the opposite tone, so 平 and 仄 words of one class share few. One more
    # step, to the partners' partners, brings them together.
    shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
    profiles = np.sqrt(shares + shares @ shares[: shares.shape[1]])
    profiles -= np.average(profiles, 0, counts.sum(1))
    vectors = profiles @ np.linalg.svd(profiles[:_PARTNERS], full_matrices=False)[2][:_DIMENSIONS].T
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return {
        "characters": np.array([ord(character) for character in index], dtype=np.int32),
        "vectors": np.round(vectors * 127).astype(np.int8),
    }
