import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import charlm
from charlm.prosody.rhymes import GROUPS, PING, ZE, look_up
from charlm.text.script import to_traditional
from tests.support import run_charlm, run_python

TOWER = "白日依山尽，黄河入海流。欲穷千里目，更上一层楼。"
GRASS = "离离原上草，一岁一枯荣。野火烧不尽，春风吹又生。远芳侵古道，晴翠接荒城。又送王孙去，萋萋满别情。"
LODGING = "我宿五松下，寂寥无所欢。田家秋作苦，邻女夜舂寒。跪进雕胡饭，月光明素盘。令人惭漂母，三谢不能餐。"
VILLAGE = (
    "莫笑农家腊酒浑，丰年留客足鸡豚。山重水复疑无路，柳暗花明又一村。"
    "箫鼓追随春社近，衣冠简朴古风存。从今若许闲乘月，拄杖无时夜叩门。"
)
# text, form, scheme, rhyme, faults, notes; the last two as the rule and its line
VERDICTS = [
    (TOWER, "五绝 ABCD 十一尤", "", ""),
    (
        "朝辞白帝彩云间，千里江陵一日还。两岸猿声啼不住，轻舟已过万重山。",
        "七绝 DBCD 十五删",
        "",
        "",
    ),
    (
        "岐王宅里寻常见，崔九堂前几度闻。正是江南好风景，落花时节又逢君。",
        "七绝 ABCD 十二文",
        "",
        "特拗3",
    ),
    (
        "横看成岭侧成峰，远近高低各不同。不识庐山真面目，只缘身在此山中。",
        "七绝 DBCD 一东",
        "",
        "借韵1",
    ),
    (GRASS, "五律 CDABCDAB 八庚", "", "大拗3"),
    (LODGING, "五律 ABCDABCD 十四寒", "", "小拗1 孤平拗救2 孤平拗救6"),
    (VILLAGE, "七律 BDABCDAB 十三元", "", ""),
    (
        "渭城朝雨浥轻尘，客舍青青柳色新。劝君更尽一杯酒，西出阳关无故人。",
        "七绝 DBAB 十一真",
        "失粘3",
        None,
    ),
    (
        "故人西辞黄鹤楼，烟花三月下扬州。孤帆远影碧空尽，唯见长江天际流。",
        "七绝 BDAB 十一尤",
        "失替1",
        None,
    ),
    ("打起黄莺儿，莫教枝上啼。啼时惊妾梦，不得到辽西。", "五绝 DBCD 八齐", "三平尾1", None),
    ("寥落古行宫，宫花寂寞红。白头宫女在，闲坐说玄宗。", "五绝 DBCD 一东", "出韵4", None),
    ("春眠不觉晓，处处闻啼鸟。夜来风雨声，花落知多少。", "五绝 None 十七筱", "仄韵2", None),
    (LODGING.replace("寂寥无", "寂寥少"), "五律 ABCDABCD 十四寒", "孤平2", None),
    (GRASS.replace("不尽，春风吹又", "未尽，春风到处"), "五律 CDABCDAB 八庚", "拗而未救3", None),
    (TOWER.replace("海流", "海楼"), "五绝 ABCD 十一尤", "重韵4", None),
    (TOWER.replace("千里目", "千里山"), "五绝 ABCD 十一尤", "出句平收3", None),
    (TOWER.replace("依山尽", "落西山"), "五绝 DBCD 十一尤", "首句出韵1", None),
    (TOWER.replace("更上一层楼", "登高上小楼"), "五绝 ABCB 十一尤", "失对4", None),
]


def listed(findings):
    return " ".join(f"{f.kind}{f.line}" for f in findings if f.kind != "重字")


@pytest.mark.parametrize("convert", [str, to_traditional])
@pytest.mark.parametrize(("text", "facts", "faults", "notes"), VERDICTS)
def test_verdicts(text, facts, faults, notes, convert):
    verdict = charlm.check_poem(convert(text))
    assert f"{verdict.form} {verdict.scheme} {verdict.rhyme}" == facts
    assert listed(verdict.faults) == faults
    assert verdict.regulated is (not faults)
    assert notes is None or listed(verdict.notes) == notes


def test_a_fault_has_its_place_and_an_explanation():
    verdict = charlm.check_poem(VERDICTS[8][0])
    (fault,) = verdict.faults
    assert (fault.line, fault.position, fault.character) == (1, 2, "人")
    assert "alternate" in fault.message
    assert verdict.tones[0] == "仄平平平平仄平"


def test_the_polyphones_that_a_verdict_rests_on():
    assert ("重", "平", False) in [
        (p.character, p.tone, p.rare) for p in charlm.check_poem(VILLAGE).polyphones
    ]
    assert [(p.character, p.tone, p.rare) for p in charlm.check_poem(LODGING).polyphones] == [
        ("漂", "仄", True)
    ]


def test_an_unknown_character_is_never_a_pass():
    verdict = charlm.check_poem(TOWER.replace("白", "𠀾"))
    assert verdict.regulated is None and listed(verdict.notes) == "未收字1"
    assert charlm.check_poem(TOWER.replace("白", "𠀾").replace("海流", "海楼")).regulated is False


@pytest.mark.parametrize(
    "text",
    [
        "白日依山尽黄河入海流欲穷千里目更上一层楼",
        "白日依山尽,黄河入海流.欲穷千里目,更上一层楼!",
        "  白日依山尽\r\n\r\n黄河入海流\r\n欲穷千里目\r\n更上一层楼\r\n",
        "白日依山尽黄河入海流\n欲穷千里目更上一层楼",
        "白 日 依 山 尽 黄 河 入 海 流 欲 穷 千 里 目 更 上 一 层 楼",
        "白日依山尽 / 黄河入海流 / 欲穷千里目 / 更上一层楼",
        f"登鹳雀楼\n【唐】王之涣\n\n{TOWER}",
        f"《登鹳雀楼》（唐）王之涣 {TOWER}",
        f"登鹳雀楼:{TOWER}",
        "晚登鹳雀楼\n王之涣\n白日依山尽\n黄河入海流\n欲穷千里目\n更上一层楼",
        f"“{TOWER}”——王之涣",
        "1. 白日依山尽①\n2. 黄河入海流[2]\n3. 欲穷千里目\n4. 更上一层楼",
    ],
)
def test_poems_as_people_paste_them(text):
    verdict = charlm.check_poem(text)
    assert (
        verdict.lines == ["白日依山尽", "黄河入海流", "欲穷千里目", "更上一层楼"]
        and verdict.regulated
    )


@pytest.mark.parametrize(
    "text",
    [
        TOWER[:-2],
        TOWER[:12],
        GRASS[:12] + TOWER,
        (GRASS[:12] + TOWER).replace("，", "\n").replace("。", "\n"),
        "白" + TOWER,
    ],
)
def test_a_wrong_shape_is_a_fault(text):
    verdict = charlm.check_poem(text)
    assert (verdict.form, verdict.regulated, verdict.faults[0].kind) == (None, False, "句式")


@given(
    st.text("白日看重干，。 \n□《》（）a😀𠀾", max_size=70)
    | st.text("白日看重干山流□", min_size=28, max_size=28)
)
def test_any_text_gets_a_verdict_or_a_refusal(text):
    try:
        verdict = charlm.check_poem(text)
    except charlm.CharlmError:
        return
    assert bool(verdict.faults) == (verdict.regulated is False)
    for fault in verdict.faults:
        assert verdict.lines[fault.line - 1][fault.position - 1] == fault.character


def test_the_rhyme_book_keeps_clear_of_the_pitfalls_of_conversion():
    for character in "白国竹十發髮幹暗":
        assert look_up(character).tones == {ZE}, character
    for character in "龙儿家同青黄真":
        assert look_up(character).tones == {PING}, character
    assert {"十四寒", "十五翰"} <= {GROUPS[group] for group in look_up("干").groups}
    assert {"八庚", "十蒸"} <= {GROUPS[group] for group in look_up("征").groups}
    assert [look_up(c).safe_tones for c in "不王衣看长"] == [
        {ZE},
        {PING},
        {PING},
        {PING, ZE},
        {PING},
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
def test_poems_from_standard_input(encoding):
    pasted = f"登鹳雀楼\n\n{TOWER[:12]}\n{TOWER[12:]}\n\n{GRASS}\r\n{VERDICTS[10][0]}\r\n"
    ran = run_python("-m", "charlm", "check", "--json", stdin=pasted.encode(encoding))
    found = [(record["rhyme"], record["regulated"]) for record in ran.records]
    assert found == [("十一尤", True), ("八庚", True), ("一东", False)]


def test_the_command_explains_and_needs_no_model():
    assert "宗 (line 4, character 5) 出韵" in run_charlm("check", VERDICTS[10][0]).ok.out
    assert "no Chinese" in run_charlm("check", "hello").error
    script = f"import sys, charlm.cli; charlm.cli.main(['check', '{TOWER}']); print(*sys.modules)"
    assert not {"torch", "gradio", "onnxruntime"} & set(run_python("-c", script).ok.out.split())


def test_radicals_from_a_pdf_are_read_as_characters():
    assert charlm.check_poem("⽩⽇依⼭尽，⻩河⼊海流．欲穷千⾥⽬，更上⼀层楼．").regulated


def test_a_closed_standard_input_is_an_empty_one():
    closed = subprocess.run(
        ["sh", "-c", '"$0" -m charlm check <&-', sys.executable], capture_output=True
    )
    assert closed.returncode == 1 and closed.stderr.startswith(b"error: There is no poem")
