"""How regulated, varied and new a model's poems are, and how the checker judges human ones.

python -m benchmarks.poems CORPUS [MODEL]     CORPUS is what `training fetch poems` saves
"""

import random
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import charlm
from charlm.prosody.books import PINGSHUI
from charlm.prosody.entries import TONE_NAMES
from charlm.prosody.forms import FORMS, form_of, punctuate
from charlm.prosody.usage import words_of
from charlm.text.script import to_simplified
from training.corpus.poems.verse import verse_lines
from training.kinds import KINDS

THEMES = {
    "梅花": "梅",
    "送别": "送别离归行",
    "秋雨": "秋雨",
    "边塞": "边塞胡戍征关",
    "江南": "江南",
}


def checker(corpus: Path, rng: random.Random) -> None:
    song = KINDS["poem"].read(sorted(corpus.glob("poet.song.*.json"))).documents
    texts = rng.sample(
        [p.text for p in song if form_of(verse_lines(p.text)) == FORMS["七绝"]], 3000
    )
    shuffled = ["".join(rng.sample("".join(verse_lines(text)), 28)) for text in texts]
    groups = {"as written": texts, "simplified": map(to_simplified, texts), "shuffled": shuffled}
    for name, poems in groups.items():
        passed = sum(bool(charlm.check_poem(text).regulated) for text in poems)
        print(f"宋 七绝, {name}: {passed} of 3,000 pass ({passed / 3000:.1%})")


def _request(rng: random.Random, regulated: list[list[str]]) -> dict[str, Any]:
    """Steering cut from a regulated poem, so that the typed characters are known to allow one."""
    lines = rng.choice(regulated)
    text, form = punctuate(lines), form_of(lines)
    steerings = {
        "opening": text[: rng.randrange(1, 18)],
        "acrostic": "".join(line[0] for line in lines)[: rng.randint(1, 8)],
        "template": "".join(c if c in "，。" or rng.random() < 0.4 else "□" for c in text),
    }
    asked: dict[str, Any] = {name: v for name, v in steerings.items() if rng.random() < 0.3}
    if not asked.keys() & {"opening", "template"} and rng.random() < 0.5:
        asked["rhyme"] = rng.choice(PINGSHUI.groups[: PINGSHUI.ping_groups])
    return asked | {
        "form": form and form.name,
        "theme": rng.choice(["", *THEMES]),
        "script": rng.choice([None, "simplified", "traditional"]),
        "temperature": rng.choice([0, 0.8, 2, 5]),
        "top_k": rng.choice([0, 1, 40, 200]),
        "penalty": rng.choice([1, 1.2, 2, 10]),
        "candidates": rng.choice([1, 4]),
    }


def steering(model: charlm.Model, human: list[list[str]], rng: random.Random) -> None:
    sample = (lines for lines in rng.sample(human, 1500))
    regulated = [lines for lines in sample if charlm.check_poem(punctuate(lines)).regulated]
    corpus_lines = {to_simplified(line) for lines in human for line in lines}
    passed = unattested = recited = 0
    for seed in range(1000):
        asked = _request(rng, regulated)
        poem = charlm.write_poem(model, seed=seed, **asked)
        verdict = charlm.check_poem(poem.text)
        passed += bool(verdict.regulated)
        typed = "".join(asked.get(name, "") for name in ("opening", "acrostic", "template"))
        for line, tones in zip(poem.lines, verdict.tones, strict=True):
            recited += to_simplified(line) in corpus_lines and not set(line) <= set(typed)
            for place in (1, -4, -2, -1):
                entry = PINGSHUI.look_up(line[place])
                safe = entry and TONE_NAMES.index(tones[place]) in entry.safe_tones
                unattested += not safe and line[place] not in typed
    print(
        f"Steered: {passed} of 1,000 regulated; {unattested} unattested readings; {recited} recited lines"
    )


def variety(model: charlm.Model) -> None:
    poems = [charlm.write_poem(model, seed=seed) for seed in range(200)]
    lines = [line for poem in poems for line in poem.lines]
    ((word, count),) = Counter(w for p in poems for w in set(words_of(p.lines))).most_common(1)
    distinct = [len(set("".join(lines[start : start + 400]))) for start in (0, 400)]
    repeating = sum(any(n.kind == "重字" for n in charlm.check_poem(p.text).notes) for p in poems)
    print(
        f"200 七绝: {len(lines) - len(set(lines))} lines twice; {word} in {count / 200:.1%}; "
        f"{distinct} distinct characters per 100; {repeating / 200:.1%} repeat a character"
    )
    for theme, signs in THEMES.items():
        themed = [charlm.write_poem(model, theme=theme, seed=seed) for seed in range(50)]
        shares = [
            sum(bool(set(signs) & set(p.text)) for p in ps) / len(ps) for ps in (themed, poems)
        ]
        print(
            f"{theme}: {shares[0]:.0%} hold one of {signs}, against {shares[1]:.0%} with no theme"
        )


if __name__ == "__main__":
    folder, generator = Path(sys.argv[1]), random.Random(0)
    poet = charlm.load(sys.argv[2] if len(sys.argv) > 2 else "poem")
    every = (verse_lines(poem.text) for poem in KINDS["poem"].read([folder]).documents)
    checker(folder, generator)
    steering(poet, [lines for lines in every if form_of(lines)], generator)
    variety(poet)
