"""Sexually explicit paragraphs, told by their words."""

import re
from dataclasses import replace

from charlm.text.script import to_simplified
from training.corpus.documents import Document

# One of these settles it.
_PLAIN = re.compile(
    "阳物|阳具|阴户|牝[户中内口]|阴门|玉茎|龟头|[麈尘]柄|肉具|鸡[巴芭]|[屄毴屌膫肏]|抽送|抽拽|抽提|淫水|"
    "淫具|淫器|阴毛|精液|鸡奸|采战|春药|媚药|淫声浪|淫兴|行淫|行房事|孽根.{0,6}[硬挺]"
)
# These are also said of weather, baths and battles, so it takes several.
_SUGGESTIVE = re.compile(
    "云雨|雨云|云收雨|雨散云|雨[收歇]云|[尤殢][云雨]|[颠倒][鸾凤][倒颠]|巫山|阳台|鱼水|交[媾合欢颈]|[求偷]欢|媾|"
    "欲火|欲心|淫[心情欲声荡乐]|[春情]兴|兴[发动浓]|动火|动兴|春心|按捺不住|"
    "亲嘴|[亲做]了?[一几]?个嘴|舌[尖头]|搂[住抱着定]|[紧相]搂|"
    "酥胸|[两双玉]乳|奶头|玉[股体]|两股|[两双][腿足脚].{0,2}[分架跷]|下体|私处|那话儿?|此物|花心|后庭|"
    "赤条条|精赤|[脱褪解扯][下了去开].{0,2}(?:裤|小衣|裙|衣)|脱衣|解[带衣]|裤子|小衣|"
    "娇喘|娇啼|气喘吁吁|酥麻|[遍浑][身体]酥|破瓜|元红|猩红|[阳阴]精|精[泄流]|泄了|"
    "[插挺顶]入|腾身|跨[上在]|干[事起]|[大狂]弄|弄[将起]|奸[宿淫]|强奸|龙阳|春宫|上床|被窝|枕[席上]|绸缪"
)
_ENOUGH = 2  # different words
_NEAR = 200  # characters that they lie within


def _is_explicit(paragraph: str) -> bool:
    """It is in simplified characters."""
    found = list(_SUGGESTIVE.finditer(paragraph))
    return bool(_PLAIN.search(paragraph)) or any(
        len({word[0] for word in found[i:] if word.start() < first.start() + _NEAR}) >= _ENOUGH
        for i, first in enumerate(found)
    )


def without_explicit(chapters: list[Document]) -> tuple[list[Document], int]:
    """Also gives how many paragraphs went. One that lies between two such is part of their scene."""
    kept, dropped = [], 0
    for chapter in chapters:
        paragraphs = chapter.text.split("\n")
        marked = [False, *map(_is_explicit, to_simplified(chapter.text).split("\n")), False]
        clean = [
            paragraph
            for i, paragraph in enumerate(paragraphs, 1)
            if not (marked[i] or (marked[i - 1] and marked[i + 1]))
        ]
        dropped += len(paragraphs) - len(clean)
        if clean:
            kept.append(replace(chapter, text="\n".join(clean)))
    return kept, dropped
