"""词, couplets, and looking up rhymes and forms."""

import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import charlm
from charlm.text.script import to_traditional
from tests.support import run_charlm
from tests.test_checker import SILK, listed

DREAM = "昨夜雨疏风骤，浓睡不消残酒。试问卷帘人，却道海棠依旧。知否，知否？应是绿肥红瘦。"
RIVER = (
    "滚滚长江东逝水，浪花淘尽英雄。是非成败转头空。青山依旧在，几度夕阳红。"
    "白发渔樵江渚上，惯看秋月春风。一壶浊酒喜相逢。古今多少事，都付笑谈中。"
)
MOON = "明月别枝惊鹊，清风半夜鸣蝉。稻花香里说丰年，听取蛙声一片。七八个星天外，两三点雨山前。旧时茅店社林边，路转溪桥忽见。"
MIST = "平林漠漠烟如织，寒山一带伤心碧。暝色入高楼，有人楼上愁。玉阶空伫立，宿鸟归飞急。何处是归程？长亭更短亭。"
RAIN = (
    "帘外雨潺潺，春意阑珊。罗衾不耐五更寒。梦里不知身是客，一晌贪欢。"
    "独自莫凭栏，无限江山，别时容易见时难。流水落花春去也，天上人间。"
)
TUNES = {
    "浣溪沙": SILK,
    "如梦令": DREAM,
    "临江仙": RIVER,
    "西江月": MOON,
    "菩萨蛮": MIST,
    "浪淘沙令": RAIN,
}


@pytest.mark.parametrize(
    "write", [str, to_traditional, lambda text: re.sub(r"\W", "", text), "秋日\n某人\n{}".format]
)
@pytest.mark.parametrize("tune", TUNES)
def test_a_tune_is_told_from_the_text(tune, write):
    verdict = charlm.check_poem(write(TUNES[tune]))
    assert (verdict.form, verdict.kind, verdict.rhyme_book) == (tune, "词", "词林正韵")
    assert verdict.regulated


@pytest.mark.parametrize(
    ("text", "faults"),
    [
        (DREAM.replace("雨疏", "雨急"), "平仄1"),
        (DREAM.replace("依旧", "依在"), "出韵4"),
        (MIST.replace("楼上愁", "楼上寒"), "出韵4"),
        (MOON.replace("忽见", "忽遇"), "出韵8"),
        (RAIN.replace("无限江山，", "无限江，"), "句式7"),
    ],
)
def test_faults_in_a_tune(text, faults):
    verdict = charlm.check_poem(text)
    assert listed(verdict.faults) == faults and verdict.form in TUNES


def test_a_liberty_that_poets_take_is_named():
    assert "通押" in [note.kind for note in charlm.check_poem(SILK.replace("一杯", "一卮")).notes]


@pytest.mark.parametrize(
    ("title", "form"), [("浪淘沙·秋夜\n", None), ("《浪淘沙令》", None), ("", "浪淘沙")]
)
def test_a_title_or_a_form_names_the_tune_of_a_poor_draft(title, form):
    verdict = charlm.check_poem(
        title + RAIN[::-1].strip("。").replace("，", "").replace("。", ""), form=form
    )
    assert verdict.form == "浪淘沙令" and len(verdict.faults) > 5


@settings(max_examples=40)
@given(st.sampled_from(list(TUNES.values())), st.integers(0, 10**6))
def test_a_shuffled_tune_never_passes(text, seed):
    characters = re.findall(r"\w", text)
    random.Random(seed).shuffle(characters)
    assert not charlm.check_poem(re.sub(r"\w", lambda _: characters.pop(), text)).passes


@pytest.mark.parametrize(
    ("text", "faults"),
    [
        ("海阔凭鱼跃\n天高任鸟飞", ""),
        ("上联：爆竹声中辞旧岁 下联：梅花香里报新春", ""),
        ("海纳百川，有容乃大；壁立千仞，无欲则刚。", "平仄3"),
        ("水水山山，处处明明秀秀；晴晴雨雨，时时好好奇奇。", ""),
        ("青山有幸埋忠骨，白铁无辜铸佞臣。", ""),
        ("无边落木萧萧下，不尽长江滚浪来。", "重字不对1"),
        ("海阔凭鱼跃，天高任海飞。", "同字2"),
        ("海阔凭鱼跃，天远任鸟飞。", "平仄2"),
        ("海阔凭鱼跃，天高任鸟去。", "联尾2"),
        ("海阔凭鱼跃，天高鸟飞。", "句式2"),
        ("天高任鸟飞，海阔凭鱼跃。", "联尾1 联尾2"),
    ],
)
def test_couplets(text, faults):
    verdict = charlm.check_poem(text)
    assert (verdict.form, listed(verdict.faults), verdict.regulated) == ("对联", faults, not faults)


def test_four_lines_can_be_asked_to_be_a_couplet():
    text = "千山随鸟尽，一水入云深。万里归心远，孤舟落日明。"
    assert charlm.check_poem(text, form="对联").form == "对联"
    assert "no form or tune" in run_charlm("check", text, "--form", "十四行").error


def test_forms_lists_and_shows():
    listing = run_charlm("forms").ok.out.split()
    assert {"七绝", "对联", "五言排律", "浣溪沙", "莺啼序"} < set(listing) and len(listing) > 800
    assert [charlm.describe_form(name)[0].size for name in ("临江仙", "浪淘沙", "南乡子")] == [
        60,
        54,
        56,
    ]
    assert (
        "仄起首句入韵 · 28 characters\n  中仄平平中仄平。中平中仄仄平平。"
        in run_charlm("forms", "七言绝句").ok.out
    )
    assert (
        "（叠）" in run_charlm("forms", "如梦令").ok.out
        and "（换韵）" in run_charlm("forms", "菩萨蛮").ok.out
    )


def test_rhyme_looks_up_a_character_or_a_group():
    found = [(r.rhyme_book, r.group, r.tone) for r in charlm.look_up_rhyme("国") if not r.rare]
    assert found == [
        ("平水韵", "十三职", "仄"),
        ("新韵", "二波", "平"),
        ("通韵", "二喔", "平"),
        ("词林正韵", "第十七部", "仄"),
    ]
    assert "十一真 平 (rare)" in run_charlm("rhyme", "信").ok.out
    (east,) = run_charlm("rhyme", "一东", "--json").records
    assert {"风", "中"} < set(east["characters"][:5]) and "春风" in east["words"][:5]
    assert [r.tone for r in charlm.look_up_rhyme("第一部")] == ["平", "仄"]
    assert "not a character or a group" in run_charlm("rhyme", "九十东").error
