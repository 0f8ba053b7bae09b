"""Results as HTML. Text from a visitor, a URL or a model gets here only through `escape`."""

from collections.abc import Collection, Iterable, Sequence
from html import escape

from charlm.poem.mend import Mended
from charlm.predict import Prediction
from charlm.prosody.forms import mark_after
from charlm.prosody.verdict import Verdict
from charlm.text.said import Said, in_language


def words(text: str, language: str) -> str:
    return escape(in_language(text, language))


def error(message: str, language: str) -> str:
    return f'<p class="error" role="alert">{words(message, language)}</p>'


def notices(messages: Iterable[str], language: str, sort: str = "notice") -> str:
    return "".join(f'<p class="{sort}">{words(message, language)}</p>' for message in messages)


def hint(message: Said, language: str) -> str:
    return f'<div class="sheet empty" data-hint="{words(message, language)}"></div>'


def poem(
    verdict: Verdict,
    vertical: bool = False,
    marked: bool = False,
    faulted: bool = True,
    changed: Collection[tuple[int, int]] = (),
) -> str:
    """The signs of tone and rhyme are drawn by CSS, so that the element's text is the poem alone."""
    faults = verdict.faults if faulted and verdict.kind else []
    wrong = {(fault.line, fault.position) for fault in faults if not fault.whole_lines}
    wrong_lines = {number for fault in faults for number in fault.whole_lines}
    lines = []
    for number, line in enumerate(verdict.lines, 1):
        tones = verdict.tones[number - 1] if verdict.tones else "？" * len(line)
        cells = []
        for position, (character, tone) in enumerate(zip(line, tones, strict=True), 1):
            classes = ["cell"] + ["wrong"] * ((number, position) in wrong or number in wrong_lines)
            classes += ["rhyme"] * (number in verdict.rhyming_lines and position == len(line))
            classes += ["changed"] * ((number, position) in changed)
            cells.append(
                f'<span class="{" ".join(classes)}" data-tone="{tone}">{escape(character)}</span>'
            )
        mark = verdict.marks[number - 1] if verdict.marks else mark_after(number - 1)
        lines.append(f'<p class="line">{"".join(cells)}<span class="mark">{mark}</span></p>')
    classes = ["verse"] + ["vertical"] * bool(vertical) + ["marked"] * bool(marked)
    return f'<div class="sheet"><div class="{" ".join(classes)}" lang="zh">{"".join(lines)}</div></div>'


def caption(parts: Iterable[str | None], language: str) -> str:
    return f'<p class="caption">{" · ".join(words(part, language) for part in parts if part)}</p>'


def verdict(checked: Verdict, language: str, changed: Collection[tuple[int, int]] = ()) -> str:
    return (
        f'<p class="caption verdict">{words(checked.summary, language)}</p>'
        + poem(checked, marked=True, changed=changed)
        + notices((fault.message for fault in checked.faults), language, "fault")
        + notices(checked.remarks, language, "note")
    )


def mended(result: Mended, checked: Verdict, language: str) -> str:
    others = (Said(f"Or: {text}", f"或：{text}") for text in result.alternatives)
    return (
        notices([*result.notices, *(change.message for change in result.changes)], language)
        + verdict(checked, language, [(change.line, change.position) for change in result.changes])
        + notices(others, language, "note")
    )


def story(passages: Sequence[tuple[bool, str]], writing: bool) -> str:
    """Each passage with whether the visitor wrote it."""
    parts = (
        f'<b class="own">{escape(text)}</b>' if own else escape(text) for own, text in passages
    )
    busy = str(writing).lower()
    return f'<div class="sheet story" lang="zh" aria-busy="{busy}">{"".join(parts)}</div>'


def bars(predictions: Sequence[Prediction], language: str, spaced: bool) -> str:
    widest = max(max(p.probability, p.sampled) for p in predictions)
    rows = []
    for p in predictions:
        symbol = len(p.token) > 1 and p.token.startswith("<")
        name = {"\n": "¶", " ": "␣"}.get(p.token, p.token)
        rows.append(
            f'<button class="bar" data-token="{" " * spaced}{escape(p.token)}"{" disabled" * symbol}>'
            f'<span class="token">{escape(name)}</span><span class="track">'
            f'<span class="raw" style="width:{p.probability / widest:.1%}"></span>'
            f'<span class="sampled" style="width:{p.sampled / widest:.1%}"></span></span>'
            f'<span class="figures">{p.probability:.1%} → {p.sampled:.1%}</span></button>'
        )
    own, sampled = (
        Said("the model's own", "模型原本的概率"),
        Said("after the sliders", "经滑块调整后"),
    )
    legend = (
        f'<p class="legend"><span class="raw"></span>{words(own, language)} → '
        f'<span class="sampled"></span>{words(sampled, language)}</p>'
    )
    return f'<div class="sheet bars">{legend}{"".join(rows)}</div>'
