import io
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import charlm
from charlm.prosody.books import PINGSHUI
from charlm.prosody.entries import PING, ZE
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
    (LODGING.replace("寂寥无", "寂寥少"), "五律 ABCDABCD 十四寒", "孤平2", None),
    (GRASS.replace("不尽，春风吹又", "未尽，春风到处"), "五律 CDABCDAB 八庚", "拗而未救3", None),
    (TOWER.replace("海流", "海楼"), "五绝 ABCD 十一尤", "重韵4", None),
    (TOWER.replace("千里目", "千里山"), "五绝 ABCD 十一尤", "出句平收3", None),
    (TOWER.replace("依山尽", "落西山"), "五绝 DBCD 十一尤", "首句出韵1", None),
    (TOWER.replace("更上一层楼", "登高上小楼"), "五绝 ABCB 十一尤", "失对4", None),
]


def listed(findings):
    return " ".join(f"{f.kind}{f.line}" for f in findings if f.kind not in ("重字", "对仗"))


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
    assert "alternate" in fault.message and "needs 仄" in fault.message and fault.needs == "仄"
    assert verdict.tones[0] == "仄平平平平仄平"


def test_the_polyphones_that_a_verdict_rests_on():
    assert ("重", "平", False) in [
        (p.character, p.tone, p.rare) for p in charlm.check_poem(VILLAGE).polyphones
    ]
    assert [(p.character, p.tone, p.rare) for p in charlm.check_poem(LODGING).polyphones] == [
        ("漂", "仄", True)
    ]


NIGHT = "秋风吹叶满长安，独坐窗前夜色寒。万里家书无处寄，一轮明月照孤栏。"


@pytest.mark.parametrize(
    ("old", "new", "place"),
    [
        ("万里家书", "万里书信", (3, 4)),
        ("万里家书", "心中家书", (3, 2)),
        ("独坐窗前夜", "夜深窗前月", (2, 2)),
        ("一轮明", "我不知", (4, 2)),
        ("一轮明", "旧梦明", (4, 2)),
        ("家书", "生长", (3, 4)),
    ],
)
def test_a_reading_that_its_word_lacks_excuses_no_fault(old, new, place):
    assert charlm.check_poem(NIGHT).regulated
    assert [(f.line, f.position) for f in charlm.check_poem(NIGHT.replace(old, new)).faults] == [
        place
    ]


def test_a_rhyme_fault_names_both_groups():
    (fault,) = charlm.check_poem(
        "秋风吹叶满江天，独坐窗前夜不眠。万里家书无处寄，一轮明月照衣单。"
    ).faults
    assert "单 is in 十四寒, and the rhyme here is 一先" in fault.message and fault.needs == "一先"
    assert listed(charlm.check_poem(TOWER.replace("海流", "海樓")).faults) == "重韵4"
    assert sorted(f.line for f in charlm.check_poem(TOWER.replace("海流", "海涯")).faults) == [2, 4]


def test_a_couplet_that_does_not_join_is_marked_whole():
    (fault,) = charlm.check_poem(VERDICTS[7][0]).faults
    assert (fault.kind, fault.whole_lines, fault.needs) == ("失粘", [3, 4], "仄起")
    assert fault.character not in fault.message


@given(st.text("春风花月白雪", min_size=28, max_size=28))
def test_a_fault_never_asks_for_the_tone_that_is_there(text):
    verdict = charlm.check_poem(text, form="七绝")
    for fault in verdict.faults:
        assert verdict.tones[fault.line - 1][fault.position - 1] != fault.needs.removesuffix("起")


DAWN = "春眠不觉晓，处处闻啼鸟。夜来风雨声，花落知多少。"
ON_ZE = "空山人迹稀，古寺钟声晓。落叶满前溪，孤云随去鸟。"


@pytest.mark.parametrize(
    ("text", "form", "kind", "faults"),
    [
        (DAWN, None, "古绝", ""),
        (DAWN, "仄韵", "仄韵", "失粘3"),
        (DAWN.replace("多少", "啼鸟"), None, "古绝", "重韵4"),
        (ON_ZE, None, "仄韵", ""),
        (ON_ZE.replace("落叶", "落花"), None, "仄韵", "失替3"),
        (ON_ZE.replace("去鸟", "去客"), None, "仄韵", "出韵4 出韵2"),
        ("床前明月光，疑是地上霜。举头望明月，低头思故乡。", "古绝", "古绝", ""),
    ],
)
def test_old_style_kinds_have_rules_of_their_own(text, form, kind, faults):
    verdict = charlm.check_poem(text, form=form)
    assert (verdict.kind, listed(verdict.faults)) == (kind, faults)
    assert verdict.regulated is False and verdict.passes == (not faults) and kind in verdict.summary


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (TOWER, "仄起首句不入韵"),
        (VERDICTS[1][0], "平起首句入韵"),
        (VILLAGE, "仄起首句入韵"),
        (GRASS, "平起首句不入韵"),
    ],
)
def test_schemes_are_named_as_poets_do(text, name):
    assert name in charlm.check_poem(text).summary


def test_a_weak_middle_couplet_gets_a_note():
    def weak(text):
        return [note.line for note in charlm.check_poem(text).notes if note.kind == "对仗"]

    assert not weak(VILLAGE) and weak(VILLAGE.replace("柳暗花明又一村", "白鹭飞来落日村")) == [4]


def test_a_long_regulated_poem():
    text = GRASS[:36] + "落日千山静，孤舟一水横。" + "故人何处在，归雁几时鸣。"
    assert charlm.check_poem(text).form == "五言排律"
    assert listed(charlm.check_poem(text.replace("时鸣", "时来")).faults) == "出韵10"
    assert charlm.check_poem(text, form="排律").regulated


def test_a_poem_that_fails_in_one_book_is_told_where_it_passes():
    modern = "白云深处有人家，十里清溪一树花。独坐空山听夜雨，无人与我话春发。"
    assert charlm.check_poem(modern).passes_in == ["新韵", "通韵"]
    verdict = charlm.check_poem(modern, rhyme_book="中华新韵")
    assert verdict.regulated and verdict.rhyme == "一麻" and verdict.tones[0][0] == "平"
    assert "词林正韵" in charlm.check_poem(VERDICTS[10][0]).passes_in
    assert charlm.check_poem(TOWER, rhyme_book="通韵").passes_in == ["平水韵", "词林正韵"]


def test_a_short_line_is_blamed_and_not_the_title():
    verdict = charlm.check_poem("登鹳雀楼\n王之涣\n白日依山尽\n黄河入海\n欲穷千里目\n更上一层楼")
    assert verdict.heading == "登鹳雀楼 王之涣" and verdict.faults[0].line == 2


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
        f"{TOWER}\n——唐·王之涣《登鹳雀楼》",
        f"{TOWER}\n王之涣",
        f"{TOWER}（王之涣《登鹳雀楼》）",
        f"王之涣\n登鹳雀楼\n{TOWER}",
        f"唐·王之涣\n《登鹳雀楼》\n{TOWER}",
        f"春日登楼，偶题\n王之涣\n{TOWER}",
        f"登楼\n是日天气晴和，与二三友人同登此楼，有感而作。\n\n{TOWER}",
        f"{TOWER}\n注释\n白日：太阳。\n依：依傍着山，慢慢落下。",
        f"{TOWER}\n①白日：太阳。\n②尽：消失。",
        f"{TOWER}\n注：此诗作于蒲州，流传甚广。",
        f"{TOWER}\n这是一首登高望远的诗，写得很有气势。",
        f"{TOWER}\n2024年3月5日，于永济。\nhttps://example.org/诗?a=1",
        f"{TOWER}\n二〇二四年春",
        "白日①依山尽，黄河[2]入海流。欲穷³千里目，更（gèng）上一层楼。",
        "白日依山尽\n黄河入海流。\n欲穷千里目\n更上一层楼",
        "王之涣\n登鹳雀楼\n白日依山尽\n黄河入海流\n欲穷千里目\n更上一层楼\n甲辰年春",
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
        assert PINGSHUI.look_up(character).tones == {ZE}, character
    for character in "龙儿家同青黄真":
        assert PINGSHUI.look_up(character).tones == {PING}, character
    assert {"十四寒", "十五翰"} <= {r.group for r in charlm.look_up_rhyme("干")}
    assert {"八庚", "十蒸"} <= {r.group for r in charlm.look_up_rhyme("征")}
    assert [PINGSHUI.look_up(c).safe_tones for c in "不王衣看长"] == [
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


COUPLET = "海阔凭鱼跃；天高任鸟飞"
SILK = "一曲新词酒一杯，去年天气旧亭台。夕阳西下几时回？\n\n无可奈何花落去，似曾相识燕归来。小园香径独徘徊。"


@pytest.mark.parametrize(
    ("pasted", "forms"),
    [
        (
            f"甲\n某人\n{TOWER[:12]}\n{TOWER[12:]}\n早发白帝城\n李白\n{VERDICTS[1][0]}\n乙\n{GRASS}",
            "五绝 七绝 五律",
        ),
        (f"{COUPLET}\n\n{TOWER}", "对联 五绝"),
        (f"海阔凭鱼跃，天高任鸟飞。\n{TOWER}\n{COUPLET}\n{COUPLET}", "对联 五绝 对联 对联"),
        (f"海阔凭鱼跃\n天高任鸟飞\n\n{TOWER[:12]}\n{TOWER[12:]}", "对联 五绝"),
        ("上联：海阔凭鱼跃\n下联：天高任鸟飞\n横批：天地自宽\n" * 2, "对联 对联"),
        (GRASS.replace("。", "。\n\n") + TOWER.replace("。", "。\n\n"), "五律 五绝"),
        (f"{SILK}\n\n{TOWER}\n\n浣溪沙\n{SILK}", "浣溪沙 五绝 浣溪沙"),
        (f"{TOWER}\n——王之涣\n\n{GRASS}\n白居易", "五绝 五律"),
    ],
)
def test_poems_in_a_row_are_told_apart(pasted, forms, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(pasted.encode())))
    records = run_charlm("check", "--json").records
    assert [record["form"] for record in records] == forms.split()
    assert all(record["regulated"] for record in records)


def test_a_poem_past_the_limit_costs_the_others_nothing():
    ran = run_python(
        "-m", "charlm", "check", "--json", stdin=f"{TOWER}\n{TOWER * 90}\n{GRASS}".encode()
    )
    assert "Poem 2: " in ran.error and len(ran.out.splitlines()) == 2


def test_the_command_speaks_chinese_in_a_chinese_locale(monkeypatch):
    monkeypatch.setenv("LC_ALL", "zh_CN.UTF-8")
    told = run_charlm("check", VERDICTS[10][0]).ok.out + run_charlm("check", "--help").out
    assert "“宗”属二冬，此处应押一东" in told and "charlm mend" in told and "标准输入" in told
    assert run_charlm("poem", "--seed", -1).err.startswith("错误：种子")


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
