"""What was read, and what was done to it."""

import unicodedata
from collections import Counter
from typing import Any

from training.corpus.documents import Corpus, count_characters

_LISTED = 20


def _dropped(corpus: Corpus, repeats: int) -> dict[str, int]:
    repeated = Counter({f"repeated or empty {corpus.noun}": repeats})
    return dict((corpus.dropped + repeated).most_common())


def summary(corpus: Corpus, repeats: int) -> str:
    documents = corpus.documents
    lines = [f"Read {len(documents):,} {corpus.noun}, {count_characters(documents):,} characters."]
    lines += [f"  {n:,} {'file' if n == 1 else 'files'}: {how}" for how, n in corpus.files.items()]
    if dropped := _dropped(corpus, repeats):
        lines += ["Dropped or mended:", *(f"  {n:,} {why}" for why, n in dropped.items())]
    return "\n".join(lines)


def details(corpus: Corpus, repeats: int) -> dict[str, Any]:
    counts: Counter[str] = Counter()
    for document in corpus.documents:
        counts.update(document.text)
    ranked = [(c, n) for c, n in counts.most_common() if unicodedata.category(c)[0] in "LN"]
    marks = sum(n for c, n in counts.items() if unicodedata.category(c)[0] == "P")
    first = corpus.documents[0]
    return {
        "documents": len(corpus.documents),
        "characters": counts.total(),
        "distinct": len(counts),
        "punctuation": round(marks / counts.total(), 4),
        "commonest": dict(ranked[:_LISTED]),
        "rarest": dict(ranked[: -_LISTED - 1 : -1]),
        "files": dict(corpus.files),
        "dropped": _dropped(corpus, repeats),
        "first": {"title": first.title, "text": first.text[:1000]},
    }


def describe(found: dict[str, Any]) -> str:
    """What `inspect` prints below the summary."""
    lines = [
        f"Distinct characters: {found['distinct']:,}",
        f"Punctuation: {found['punctuation']:.1%}",
    ]
    for key in ("forms", "books", "styles", "commonest", "rarest"):
        if found.get(key):
            listed = "  ".join(f"{name} {count:,}" for name, count in found[key].items())
            lines.append(f"{key.capitalize()}: {listed}")
    opening = " / ".join(
        filter(None, [found["first"]["title"], *found["first"]["text"].split("\n")])
    )
    return "\n".join([*lines, f"First: {opening[:200]}"])
