"""Seasons, hours and weather that one short poem cannot hold together."""

import re

_SIGNS = {
    "spring": "春|桃|杏|莺|燕|絮|东风|清明|寒食|海棠|牡丹|[梨杨落]花|芳草|杜鹃|绿[杨阴]",
    "summer": "夏|暑|荷|莲|榴|蝉|薰风|绿[杨阴]",
    "autumn": "秋|菊|枫|蛩|西风|重阳|[芦荻黄]花|[黄红落]叶",
    "winter": "冬|腊|雪|岁[晚暮]",
    "morning": "晓|晨|曙|朝[阳日]",
    "day": "午|昼|白日|日[长高]",
    "evening": "[夕斜残]阳|落[日照霞]|[落斜]晖|日[暮斜]|黄昏",
    "night": "(?<![昨一])夜(?!来)|[三五]更|灯",
    "moon": "(?<![一二三四五六七八九十岁])月",
    "rain": "雨(?![后过余初歇霁])",
}
_FOUND = {name: re.compile(pattern).search for name, pattern in _SIGNS.items()}
_CHARGES = {
    ("spring", "autumn"): 25.0,
    ("summer", "winter"): 20.0,
    ("autumn", "winter"): 8.0,
    ("morning", "evening"): 18.0,
    ("morning", "night"): 5.0,
    ("day", "night"): 12.0,
    ("day", "moon"): 10.0,
    ("evening", "night"): 15.0,
    ("evening", "moon"): 12.0,
    ("moon", "rain"): 12.0,
}


def clashes(text: str) -> float:
    """The charge for those in a simplified text."""
    held = {name for name, found in _FOUND.items() if found(text)}
    return sum(charge for pair, charge in _CHARGES.items() if held.issuperset(pair))
