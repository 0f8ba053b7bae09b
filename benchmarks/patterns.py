"""Whether written 词 and couplets pass the checker, and how long they take.

python -m benchmarks.patterns CORPUS     what `training fetch poems` saves, for first lines
"""

import random

import charlm
from benchmarks.checker import regulated
from benchmarks.timing import seconds
from charlm.prosody.meters import CI

if __name__ == "__main__":
    model = charlm.load("poem")
    tunes = [pattern.form for pattern in charlm.describe_form() if pattern.kind == CI][:100]
    written = (
        charlm.write_poem(model, form=tunes[seed % 100], seed=seed, candidates=2)
        for seed in range(1000)
    )
    passed = sum(bool(charlm.check_poem(ci.text, form=ci.form).passes) for ci in written)
    print(f"词 over the 100 commonest tunes: {passed:,} of 1,000 pass")

    lines = [line for poem in regulated() if len(poem.lines) == 8 for line in poem.lines[2:6]]
    firsts = enumerate(random.Random(0).sample(lines, 200))
    couplets = (charlm.write_couplet(model, first, seed=seed) for seed, first in firsts)
    passed = sum(bool(charlm.check_poem(str(couplet), form="对联").passes) for couplet in couplets)
    print(f"Couplets: {passed} of 200 pass")

    poem = seconds(lambda seed: charlm.write_poem(model, seed=seed), 9) / 28
    for tune in ("浣溪沙", "水调歌头"):
        size = len("".join(charlm.write_poem(model, form=tune).lines))
        each = seconds(lambda seed: charlm.write_poem(model, form=tune, seed=seed), 5) / size  # noqa: B023
        print(f"A character of {tune} takes {each / poem:.2f} times as long as one of a 七绝")
