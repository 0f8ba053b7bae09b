"""`mend` and `suggest`."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import charlm
from charlm.text.script import script_of, to_traditional
from tests.support import run_charlm
from tests.test_checker import DAWN, GRASS, NIGHT, TOWER, VERDICTS, VILLAGE
from tests.test_forms import DREAM, MIST


def differences(before, after):
    return [new for old, new in zip(before, after, strict=True) if old != new]


@pytest.mark.parametrize(
    ("text", "most"),
    [
        *(
            (text, 6 if re.search("失[粘对]", faults) else 2)
            for text, _, faults, _ in VERDICTS
            if faults
        ),
        (f"秋夜\n某人\n{NIGHT.replace('家书', '书信')}\n2024年", 2),
        (to_traditional(NIGHT.replace("一轮", "旧梦")), 2),
        (DAWN.replace("多少", "啼鸟"), 2),
        (DREAM.replace("雨疏", "雨急").replace("依旧", "依在"), 4),
        (MIST.replace("楼上愁", "楼上寒"), 2),
        ("海阔凭鱼跃，天远任鸟飞。", 2),
        (TOWER.replace("千里", "□□"), 2),
    ],
)
def test_a_mended_draft_passes_and_keeps_all_else(poet, text, most):
    mended = charlm.mend_poem(poet, text)
    assert 0 < len(mended.changes) <= most and not mended.notices
    assert differences(text, mended.text) == [change.new for change in mended.changes]
    assert script_of(mended.text) == script_of(text) and mended.alternatives
    for result in (mended.text, *mended.alternatives):
        assert charlm.check_poem(result).passes
        assert charlm.check_poem(result).form == charlm.check_poem(text).form


@settings(max_examples=40)
@given(
    st.sampled_from([TOWER, NIGHT, GRASS]),
    st.dictionaries(st.integers(0, 19), st.sampled_from("山白信中长楼"), max_size=4),
)
def test_any_slips_can_be_mended(poet, text, slips):
    draft = "".join(slips.get(at, c) for at, c in enumerate(re.findall(r"\w", text)))
    mended = charlm.mend_poem(poet, draft)
    assert charlm.check_poem(mended.text).passes and len(mended.changes) <= 2 * len(slips)


def test_a_word_is_not_left_in_half(poet):
    mended = charlm.mend_poem(poet, NIGHT.replace("万里", "葡萄"))
    assert "葡" not in mended.text and len(mended.changes) == 2


def test_mending_in_another_book_and_from_the_command(poet):
    (record,) = run_charlm("mend", TOWER, "--rhyme-book", "新韵", "--json").records
    assert record["changes"] and charlm.check_poem(record["text"], rhyme_book="新韵").regulated
    ran = run_charlm("mend", TOWER).ok
    assert ran.out == TOWER + "\n" and "no fault" in ran.err
    assert "with □" in run_charlm("mend", TOWER[1:]).error
    assert "limit is 24" in run_charlm("mend", "山" * 700).error


def test_suggestions_heed_the_text_after_the_blank(poet):
    def best(text):
        return charlm.suggest_characters(poet, text)[0].characters[:3]

    assert "鹦" in best(NIGHT.replace("独坐窗前", "□鹉洲前"))
    assert "芙" in best(NIGHT.replace("秋风", "□蓉")) and "芙" not in best(
        NIGHT.replace("秋风", "□风")
    )


@settings(max_examples=15)
@given(st.sampled_from([TOWER, VILLAGE, DREAM, "海阔凭鱼跃，天高任鸟飞。"]), st.data())
def test_every_suggestion_keeps_the_rules(poet, text, data):
    at = data.draw(st.sampled_from([at for at, c in enumerate(text) if c.isalpha()]))
    (found,) = charlm.suggest_characters(poet, text[:at] + "□" + text[at + 1 :])
    assert found.characters and found.probabilities == sorted(found.probabilities, reverse=True)
    assert all(
        charlm.check_poem(text[:at] + c + text[at + 1 :]).regulated for c in found.characters
    )


def test_several_blanks_and_the_command():
    records = run_charlm(
        "suggest", "白日依山尽，黄河入海?。欲穷千里目，更上??楼。", "--limit", 4, "--json"
    ).records
    assert [(r["line"], r["position"], len(r["characters"])) for r in records] == [
        (2, 5, 4),
        (4, 3, 4),
        (4, 4, 4),
    ]
    best = iter(record["characters"][0] for record in records)
    filled = re.sub("[流一层]", lambda _: next(best), TOWER)
    assert charlm.check_poem(filled).regulated
    assert "1 to 16" in run_charlm("suggest", TOWER).error
