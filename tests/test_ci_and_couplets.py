import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import charlm
from charlm.text.script import script_of, to_simplified
from tests.support import run_charlm

TUNES = [form.form for form in charlm.describe_form() if form.kind == "词"]


@settings(max_examples=12)
@given(
    tune=st.sampled_from(TUNES),
    book=st.sampled_from([None, "新韵", "通韵"]),
    script=st.sampled_from(["simplified", "traditional"]),
    temperature=st.sampled_from([0, 0.6, 5]),
    seed=st.integers(0, 999),
)
def test_any_tune_is_written_to_its_pattern(poet, tune, book, script, temperature, seed):
    poem = charlm.write_poem(
        poet,
        form=tune,
        rhyme_book=book,
        script=script,
        temperature=temperature,
        seed=seed,
        candidates=2,
    )
    assert charlm.check_poem(poem.text, form=tune, rhyme_book=book).passes and not poem.notices
    assert "".join(poem.stanzas) == poem.text


def test_a_ci_repeats_and_changes_rhyme_where_its_tune_does(poet):
    dream = charlm.write_poem(poet, form="如梦令", seed=1, candidates=4)
    assert list(map(len, dream.lines)) == [6, 6, 5, 6, 2, 2, 6] and dream.lines[4] == dream.lines[5]
    barbarian = charlm.write_poem(poet, form="菩萨蛮", seed=1, candidates=4)
    assert len(set(barbarian.rhyme.split("、"))) == 4 and len(barbarian.stanzas) == 2


def test_a_ci_is_steered_as_a_poem_is(poet):
    def write(*opening, **options):
        return charlm.write_poem(poet, *opening, seed=2, candidates=4, **options)

    opened = write("一曲新词酒一杯", form="浣溪沙")
    assert opened.lines[0] == "一曲新词酒一杯" and opened.rhyme == "第三部" and not opened.notices
    assert [line[0] for line in write(form="浣溪沙", acrostic="山高水长").lines[:4]] == [
        *"山高水长"
    ]
    assert write(form="如梦令", rhyme="雨").rhyme == "第四部"
    assert write(form="如梦令", template="□" * 23 + "归去").lines[4:6] == ["归去", "归去"]
    assert "Kept as typed" in write("一曲旧曲酒一杯", form="浣溪沙").notices[0]
    assert "第三部" in write("一曲新词酒一杯", form="浣溪沙", rhyme="东").notices[0]
    with pytest.raises(charlm.CharlmError, match="rhymes on 仄"):
        write(form="如梦令", rhyme="东")


def test_the_command_prints_a_stanza_a_line():
    rows = run_charlm("poem", "--form", "浣溪沙", "--seed", "1", "--candidates", "2").ok.out.split()
    assert list(map(len, rows)) == [24, 24]


@pytest.mark.parametrize(
    "first",
    [
        "书山有路",
        "春风放胆来梳柳",
        "海納百川，有容乃大",
        "风声雨声读书声声声入耳",
        "青山不墨，千秋有画，万里长江天外去",
    ],
)
def test_an_answer_keeps_the_rules(poet, first):
    couplet = charlm.write_couplet(poet, first, seed=1, candidates=8)
    assert couplet.first == first and script_of(couplet.second) in (script_of(first), None)
    for second in (couplet.second, *couplet.runners_up):
        faults = charlm.check_poem(f"{first}；{second}", form="对联").faults
        assert not faults and not set(to_simplified(first)) & set(to_simplified(second)) - {"，"}


def test_a_line_that_ends_in_ping_gets_a_first_line(poet):
    couplet = charlm.write_couplet(poet, "天高任鸟飞", seed=1, candidates=8)
    assert couplet.second == "天高任鸟飞" and "下联" in couplet.notices[0]
    assert charlm.check_poem(str(couplet)).passes


def test_both_lines_with_their_heads():
    (record,) = run_charlm("couplet", "--acrostic", "春福", "--seed", "3", "--json").records
    assert record["first"][0] + record["second"][0] == "春福" and record["runners_up"]
    assert charlm.check_poem(f"{record['first']}；{record['second']}").passes


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        (["山有路"], "4 to 30"),
        (["山" * 31], "4 to 30"),
        (["hello world"], "only Chinese"),
        (["--acrostic", "春"], "two characters"),
        (["书山有路", "--acrostic", "春福"], "begins with 书"),
    ],
)
def test_a_couplet_that_cannot_be_written_is_refused(arguments, why):
    assert why in run_charlm("couplet", *arguments).error
