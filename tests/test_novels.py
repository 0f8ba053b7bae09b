import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import charlm
from charlm.text.script import script_of
from tests.support import run_charlm, run_python


def write(model, opening="", **options):
    return "".join(charlm.continue_novel(model, opening, **options))


@settings(max_examples=40)
@given(
    st.sampled_from(
        ["", "话说", "他道：“你", '她问:"谁?', "老者道：“他说‘不可", "「好。」\n", "说道说道"]
    ),
    st.sampled_from([1, 30, 400]),
    st.sampled_from([0, 0.2, 0.8, 5]),
    st.sampled_from([0, 1, 40]),
    st.sampled_from([1, 1.2, 10]),
    st.integers(0, 999),
)
def test_prose_holds_together(novelist, opening, length, temperature, top_k, penalty, seed):
    text = write(
        novelist,
        opening,
        length=length,
        temperature=temperature,
        top_k=top_k,
        penalty=penalty,
        seed=seed,
    )
    assert length <= len(text) <= length + 50
    assert re.search("[。！？][”’]*$", opening.replace("?", "？") + text)
    assert not re.search(r"(.{1,6})\1{3}", text, re.S)
    assert not re.search(r"(.{12}).*\1", text, re.S)
    assert not re.search("[，。！？；：、]{2}|“”|\n\n|<", text)
    whole = opening.translate(str.maketrans('「」"', "“”“")) + text
    assert re.fullmatch("(“(‘’)*”)*", "".join(re.findall("[“”‘’]", whole)))


def test_it_streams_paragraphs_past_the_context(novelist):
    continuation = charlm.continue_novel(novelist, "话说那人" * 500, length=3000, seed=0)
    first = next(continuation)
    assert 0 < len(first) < 30
    text = first + "".join(continuation)
    assert text == continuation.text and len(text) >= 3000 and "\n" in text


@pytest.mark.parametrize(
    "slider", [{"temperature": 1.5}, {"top_k": 2}, {"penalty": 2}, {"style": "水浒传"}]
)
def test_each_setting_changes_the_text(novelist, slider):
    assert write(novelist, "话说", seed=1, **slider) != write(novelist, "话说", seed=1)


@pytest.mark.parametrize(
    ("name", "opening"),
    [
        ("韦小宝", "{}走进扬州城"),
        ("李珺玥", "{}在江边等了三日，不见船来。"),  # the vocabulary lacks 玥
        ("陈昇", "却说{}回到家中，"),  # read as 陈升
        ("范冲", "卻說{}回到家中，"),  # would be converted to 範衝
    ],
)
def test_a_new_name_comes_back_as_typed(novelist, name, opening):
    texts = [write(novelist, opening.format(name), length=400, seed=seed) for seed in range(10)]
    assert sum(name in text for text in texts) >= 7


def test_a_style_gives_its_books_way_of_speaking(novelist):
    def classical_speeches(style):
        return sum(write(novelist, style=style, seed=seed).count("曰：") for seed in range(8))

    assert classical_speeches("三国演义") > 5 + 3 * classical_speeches("红楼梦")


def test_prompts_as_people_type_them(novelist):
    plain = write(novelist, "他说：“来了。”\n众人看时，", seed=4)
    assert write(novelist, '　　他说: "来了."\r\n\r\n　　众人看时,', seed=4) == plain
    traditional = write(novelist, "他說：「來了。」\n眾人看時，", seed=4)
    assert script_of(traditional) == "traditional" and len(traditional) == len(plain)
    assert run_charlm("novel", "𠀾𠀾 Tom 😀来了", "--length", 20).ok.out.startswith(
        "𠀾𠀾 Tom 😀来了"
    )
    assert charlm.continue_novel(novelist, "once upon a time").notices


@pytest.mark.parametrize(
    ("opening", "number"),
    [
        ("", "第一回"),
        ("他道：“你", "第二回"),
        ("第十九回 甲 乙\n话说完了。", "第二十回"),
        ("第一百回 甲 乙\n话说完了。", "第一百零一回"),
        ("第119章\n话说完了。", "第一百二十回"),
    ],
)
def test_a_heading_is_a_couplet(novelist, opening, number):
    text = write(novelist, opening, heading=True, length=60, seed=2)
    first, second = re.search(rf"(?m)^{number} (\w+) (\w+)\n.", text).groups()
    assert len(first) == len(second) in (7, 8)
    assert (opening + text).count("“") == text.count("”")


def test_a_typed_heading_ends_its_line(novelist):
    assert write(novelist, "第三回 林教头风雪山神庙 陆虞候火烧草料场", length=20, seed=1)[0] == "\n"
    assert write(novelist, "第三回合他便", length=20, seed=1)[0] != "\n"


def test_a_continuation_does_not_close_its_chapter(novelist):
    opening = "那大汉举刀便砍。不知性命如何，"
    texts = [write(novelist, opening, length=30, seed=seed) for seed in range(6)]
    assert not re.search("下[回文]|分解|且听", "".join(texts))


def test_the_last_speech_keeps_its_quotes(novelist):
    texts = [write(novelist, "张飞挺矛出马，大骂曰", length=1, seed=seed) for seed in range(8)]
    speeches = [text for text in texts if text.startswith("：")]
    assert speeches and all(re.fullmatch("：“.+”", text) for text in speeches)


@pytest.mark.parametrize("temperature", [0, 0.8])
def test_branches_differ_from_their_first_word(novelist, temperature):
    branches = charlm.branch_novel(novelist, "宝玉笑道：", temperature=temperature, seed=1)
    texts = [branch.text for branch in branches]
    assert len({re.search(r"\w", text)[0] for text in texts}) == 3
    for text in texts:
        assert 50 <= len(text) <= 100 and text.count("“") == text.count("”")
        assert re.search("[。！？][”’]*$", text)


def test_branches_from_the_command(novelist):
    records = run_charlm("novel", "话说", "--branches", 2, "--seed", 3, "--json").records
    assert records == [
        b.to_dict() for b in charlm.branch_novel(novelist, "话说", branches=2, seed=3)
    ]
    assert "1 to 8" in run_charlm("novel", "--branches", 9).error


def test_the_command(novelist):
    (record,) = run_charlm("novel", "话说", "--length", 50, "--seed", 3, "--json").records
    assert record == {"text": write(novelist, "话说", length=50, seed=3), "seed": 3, "notices": []}
    assert "limit is 20,000" in run_charlm("novel", "话" * 20_001).error
    assert "length" in run_charlm("novel", "--length", 0).error
    assert "水浒传" in run_charlm("novel", "--style", "鹿鼎记").error


@pytest.mark.parametrize(
    ("env", "encoding"),
    [
        ({"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}, "utf-8"),
        ({"PYTHONIOENCODING": "gbk"}, "gbk"),
    ],
)
def test_other_locales(novelist, env, encoding):
    ran = run_python(
        "-m", "charlm", "novel", "话说", "--length", 20, "--seed", 1, env=env, encoding=encoding
    )
    assert ran.ok.out == "话说" + write(novelist, "话说", length=20, seed=1) + "\n"
