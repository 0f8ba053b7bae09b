"""Chapter headings, as people write them."""

import re
from collections import Counter

from training.corpus.clean import clean_paragraph

_NUMERAL = r"[\d〇○零一二三四五六七八九十百千两兩廿卅壹贰貳叁參肆伍陆陸柒捌玖拾佰—Oo]"
_NUMBER = rf"\s*(?:{_NUMERAL}\s*){{1,8}}"
NUMBERED = rf"第{_NUMBER}[回章]"
_VOLUME = rf"(?:第{_NUMBER}[卷部集篇册冊]|卷[之第]?\s*{_NUMERAL}{{1,8}}|[上中下]卷|卷之?[上中下])"
_NAMED = r"楔\s*子|引\s*子|尾\s*[声聲]|序\s*[章幕]|[缘緣]起首回"
OPENER = re.compile(
    rf"(?:正文\s*)?(?:{_VOLUME}[^，。第]{{0,20}}(?={NUMBERED}))?"
    rf"(?P<opener>{NUMBERED}|(?:{_VOLUME}|第{_NUMBER}[节節折则則话話]|{_NAMED})(?=[\s:：]|$))[\s:：、.]*"
)
_MARKDOWN = re.compile(r"#{1,6}\s*")
_DECORATION = re.compile(r"^[\s*=☆★◆◇●○§、]+|[\s*=☆★◆◇●○#]+$")
_BRACKETED = re.compile(r"^[【〖\[［（(〔《]([^】〗\]］）)〕》]*)[】〗\]］）)〕》]")
_SENTENCE_MARK = re.compile("[，。！？；,!?]")
_MAX_HEADING = 50


def heading_of(line: str) -> str | None:
    """The line in its usual spelling, `第一回 phrase phrase`, if it is a heading."""
    if len(line) > 4 * _MAX_HEADING or len("".join(line.split())) > _MAX_HEADING:
        return None
    marked = _MARKDOWN.match(line)
    line = _DECORATION.sub("", line[marked.end() if marked else 0 :])
    match = OPENER.match(_BRACKETED.sub(r"\1 ", line))
    if not match:
        return clean_paragraph(line, Counter()) or None if marked else None
    rest = match.string[match.end() :]
    # 第四回中既将…，… is a sentence that mentions a chapter.
    if match.end() == match.end("opener") and _SENTENCE_MARK.search(rest):
        return None
    phrases = [clean_paragraph(phrase, Counter()) for phrase in rest.split()]
    if len(phrases) > 3:  # spaces between words, not phrases
        whole = "".join(phrases)
        half = len(whole) // 2
        phrases = [whole[:half], whole[half:]] if len(whole) % 2 == 0 and half > 4 else [whole]
    return " ".join(["".join(match["opener"].split()), *filter(None, phrases)])
