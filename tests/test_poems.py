import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import charlm
from charlm.model.seen import fingerprints
from charlm.prosody.books import BOOKS, PINGSHUI
from charlm.prosody.entries import TONE_NAMES
from charlm.prosody.forms import FORMS, punctuate
from charlm.prosody.glyphs import verse_in_script
from charlm.prosody.usage import words_of
from charlm.text.script import script_of
from tests.naive_checker import is_regulated
from tests.support import run_charlm
from tests.test_checker import GRASS, LODGING, TOWER, VERDICTS, VILLAGE

SLIDERS = st.fixed_dictionaries(
    {
        "temperature": st.sampled_from([0, 0.8, 5]),
        "top_k": st.sampled_from([0, 1, 40]),
        "top_p": st.sampled_from([0, 1]),
        "penalty": st.sampled_from([1, 1.2, 10]),
        "candidates": st.sampled_from([1, 3]),
        "seed": st.integers(0, 10**6),
        "script": st.sampled_from([None, "traditional"]),
    }
)
REGULATED = [text for text, _, faults, _ in VERDICTS if not faults]


@settings(max_examples=120)
@given(
    st.sampled_from(list(FORMS)),
    st.sampled_from(["", *PINGSHUI.groups[:30]]),
    st.sampled_from(["", "梅花"]),
    st.text("春不白看重干", max_size=4),
    SLIDERS,
)
def test_every_poem_is_regulated_on_attested_readings(poet, form, rhyme, theme, heads, sliders):
    poem = charlm.write_poem(poet, form=form, rhyme=rhyme, theme=theme, acrostic=heads, **sliders)
    verdict = charlm.check_poem(poem.text)
    assert verdict.regulated and verdict.form == poem.form == form and not poem.notices
    assert poem.rhyme == (rhyme or poem.rhyme)
    assert all(
        PINGSHUI.groups.index(poem.rhyme) in PINGSHUI.look_up(line[-1]).attested_groups
        for line in poem.lines[1::2]
    )
    assert "".join(line[0] for line in poem.lines).startswith(heads)
    assert not {"大拗", "借韵", "三仄尾"} & {note.kind for note in verdict.notes}
    for line, tones in zip(poem.lines, verdict.tones, strict=True):
        for place in (-1, -2, -4, 1):
            assert TONE_NAMES.index(tones[place]) in PINGSHUI.look_up(line[place]).safe_tones, line
    assert all(charlm.check_poem(text).regulated for text in poem.runners_up)


@settings(max_examples=100)
@given(st.sampled_from(list(FORMS)), st.sampled_from(list(BOOKS.values())), SLIDERS)
def test_a_naive_checker_agrees_in_every_book(poet, form, book, sliders):
    poem = charlm.write_poem(poet, form=form, rhyme_book=book.name, **sliders)
    assert is_regulated(poem.lines, book.file) and not poem.notices
    assert (
        charlm.check_poem(poem.text, rhyme_book=book.name).regulated and poem.rhyme in book.groups
    )


def test_the_naive_checker_can_fail():
    assert not any(
        is_regulated(re.findall(r"\w+", text)) for text, _, faults, _ in VERDICTS if faults
    )


@pytest.mark.parametrize(
    ("asked", "form", "book", "rhyme"),
    [
        (["--form", "五言绝句", "--rhyme", "一东"], "五绝", "平水韵", "一东"),
        (["--rhyme", "花", "--rhyme-book", "通韵"], "七绝", "通韵", "一啊"),
        (["--rhyme", "新韵", "春风吹绿柳千条"], "七绝", "新韵", "六豪"),
    ],
)
def test_names_of_forms_and_books(asked, form, book, rhyme):
    (poem,) = run_charlm("poem", *asked, "--json").records
    assert (poem["form"], poem["rhyme_book"], poem["rhyme"], poem["notices"]) == (
        form,
        book,
        rhyme,
        [],
    )


def test_a_traditional_glyph_goes_by_its_word():
    assert verse_in_script("松梢夕钟，白发钟情，千里云里", "traditional") in (
        "松梢夕鐘，白髮鍾情，千里雲裏",
        "松梢夕鐘，白髮鍾情，千里雲裡",
    )


@settings(max_examples=100)
@given(st.sampled_from(REGULATED), st.randoms(), st.sampled_from([0.1, 0.5, 0.9]), SLIDERS)
def test_blanks_in_a_regulated_poem_can_always_be_filled(poet, text, random, share, sliders):
    template = "".join("□" if c not in "，。" and random.random() < share else c for c in text)
    poem = charlm.write_poem(poet, template=template, **sliders)
    assert re.fullmatch(template.replace("□", "."), poem.text)
    assert charlm.check_poem(poem.text).regulated and not poem.notices


@settings(max_examples=100)
@given(st.sampled_from(list(FORMS.values())), st.data(), SLIDERS)
def test_any_typed_characters_are_kept_and_only_they_are_blamed(poet, form, data, sliders):
    typed = data.draw(st.text("□□□□风月白看重流東", min_size=form.size, max_size=form.size))
    poem = charlm.write_poem(poet, template=punctuate(form.split(typed)), **sliders)
    assert re.fullmatch(typed.replace("□", "."), "".join(poem.lines))
    assert bool(poem.notices) == (not charlm.check_poem(poem.text).regulated)
    for line, position in re.findall(r"line (\d), character (\d)", " ".join(poem.notices)):
        assert form.split(typed)[int(line) - 1][int(position) - 1] != "□", poem


@pytest.mark.parametrize(
    ("asked", "form", "start"),
    [
        ({}, "七绝", ""),
        ({"opening": "春"}, "七绝", "春"),
        ({"opening": "松风过小桥"}, "七绝", "松风过小桥"),
        ({"opening": "松风过小桥，"}, "五绝", "松风过小桥，"),
        ({"opening": "松风过小桥, 明月"}, "五绝", "松风过小桥，明月"),
        ({"opening": "朝辞白帝彩云间千里"}, "七绝", "朝辞白帝彩云间，千里"),
        ({"opening": GRASS[:27]}, "五律", GRASS[:27]),
        ({"opening": VILLAGE}, "七律", VILLAGE),
        ({"opening": "松风过小桥，", "form": "五律"}, "五律", "松风过小桥，"),
        ({"acrostic": "春江花月夜"}, "七律", "春"),
        ({"acrostic": "松江花月夜", "opening": "松风过小桥，"}, "五律", "松风过小桥，江"),
        ({"template": "白日依山尽，?????。欲穷千里目，更上一层楼。"}, "五绝", "白日依山尽，"),
        ({"template": "？？依山尽，？？？？？。欲穷千里目，更上一层？"}, "五绝", ""),
        ({"template": "□" * 40}, "五律", ""),
        ({"form": "七絕", "free": True}, "七绝", ""),
    ],
)
def test_a_request_picks_its_form(poet, asked, form, start):
    poem = charlm.write_poem(poet, seed=1, **asked)
    shape = FORMS[form]
    assert poem.form == form and poem.text.startswith(start)
    assert re.fullmatch(
        rf"(\w{{{shape.length}}}，\w{{{shape.length}}}。){{{shape.lines // 2}}}", poem.text
    )


def test_typed_characters_that_cannot_scan_are_named(poet):
    poem = charlm.write_poem(poet, "故人西辞黄鹤楼，", seed=0)
    assert [(f.kind, f.character) for f in charlm.check_poem(poem.text).faults] == [("失替", "人")]
    assert "人 (line 1, character 2)" in poem.notices[0]
    poem = charlm.write_poem(poet, TOWER[:12], rhyme="一东", seed=0)
    assert poem.rhyme == "十一尤" and "流" in poem.notices[0] and "一东" in poem.notices[0]


def test_a_typed_twist_is_rescued(poet):
    for seed in range(8):
        poem = charlm.write_poem(poet, "野火烧未尽，", candidates=1, seed=seed)
        assert charlm.check_poem(poem.text).regulated and not poem.notices


@pytest.mark.parametrize("rhyme", ["一东", "东", "風", "上平一東", "东韵", "红"])
def test_a_rhyme_by_name_or_character(poet, rhyme):
    assert charlm.check_poem(charlm.write_poem(poet, rhyme=rhyme, seed=2).text).rhyme == "一东"


def test_the_users_script_and_unknown_characters_are_kept(poet):
    poem = charlm.write_poem(poet, "白髮歸來", seed=3)
    assert poem.text.startswith("白髮歸來") and script_of(poem.text[4:]) == "traditional"
    assert "𠀾" not in poet.vocab.ids and charlm.write_poem(poet, "𠀾山", seed=3).text.startswith(
        "𠀾山"
    )


def test_traditional_spellings_keep_the_rhyme(poet):
    texts = [
        charlm.write_poem(
            poet, template="□□□□□，□□倚栏□", rhyme="十四寒", script="traditional", seed=seed
        ).text
        for seed in range(5)
    ]
    assert any("栏干" in text for text in texts)
    assert all(charlm.check_poem(text).regulated for text in texts)


@pytest.mark.parametrize("free", [False, True])
@pytest.mark.parametrize("text", [TOWER, LODGING, VILLAGE])
def test_no_line_of_the_corpus_is_recited(poet, text, free):
    lines = re.findall(r"\w+", text)
    assert poet.seen.has_lines(fingerprints(lines[1:2])).all()
    poem = charlm.write_poem(poet, f"{lines[0]}，{lines[1][:-1]}", temperature=0, free=free)
    assert not poet.seen.has_lines(fingerprints(poem.lines[1:])).any()


def test_themes_steer_and_modern_words_get_a_notice(poet):
    def count(theme):
        texts = (charlm.write_poem(poet, theme=theme, seed=seed).text for seed in range(12))
        return sum(len(re.findall("[梅花香雪枝]", text)) for text in texts)

    assert count("梅花") > 2 * count("边塞")
    assert not charlm.write_poem(poet, theme="咏梅花", seed=0).notices
    for theme in ("手机", "秋夜看手机", "iPhone"):
        assert theme[-2:] in charlm.write_poem(poet, theme=theme, seed=0).notices[0]


def test_a_poem_with_nothing_given_takes_one_of_the_models_themes(poet, tiny_poet):
    chosen = {charlm.write_poem(poet, candidates=1, seed=seed).theme for seed in range(10)}
    assert len(chosen) > 5 and chosen <= set(poet.config.offers.themes)
    assert charlm.write_poem(poet, theme="邊塞", candidates=1).theme == "边塞"
    assert charlm.write_poem(poet, "松风", candidates=1).theme == ""
    assert charlm.write_poem(charlm.load(tiny_poet), free=True).theme == ""


def test_the_search_keeps_to_one_season(poet):
    def mixed(candidates):
        asked = {"template": "□□□□□，□□菊花黄。", "temperature": 1.2, "candidates": candidates}
        poems = (charlm.write_poem(poet, form="五律", seed=s, **asked) for s in range(25))
        return sum(bool(re.search("[春桃杏莺燕]", poem.text)) for poem in poems)

    assert mixed(16) <= 1 < mixed(1)


def test_runners_up_differ_before_their_last_line(poet):
    poem = charlm.write_poem(poet, seed=0)
    assert len({text[:24] for text in (poem.text, *poem.runners_up[:3])}) == 4


def test_poems_vary_and_seldom_repeat_a_character(poet):
    poems = [charlm.write_poem(poet, seed=seed) for seed in range(200)]
    lines = [line for poem in poems for line in poem.lines]
    words = Counter(word for poem in poems for word in set(words_of(poem.lines)))
    assert len(set(lines)) == 800 and len(set("".join(lines[:400]))) >= 750
    assert max(words.values()) <= 20
    assert sum(any(n.kind == "重字" for n in charlm.check_poem(p.text).notes) for p in poems) < 20


@pytest.mark.parametrize("slider", [{"temperature": 1.5}, {"top_k": 3}, {"penalty": 1}])
def test_each_slider_changes_the_poem(poet, slider):
    assert any(
        charlm.write_poem(poet, seed=s, **slider).text != charlm.write_poem(poet, seed=s).text
        for s in range(3)
    )


def test_one_seed_gives_one_text_with_other_requests_running(poet, novelist):
    def request(seed):
        if seed % 2:
            return "".join(charlm.continue_novel(novelist, length=60, seed=seed))
        return charlm.write_poem(poet, seed=seed).text

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(request, range(12))) == list(map(request, range(12)))


def test_the_command_counts_seeds(poet):
    records = run_charlm("poem", "春", "--seed", 7, "--count", 2, "--json").records
    assert records == [charlm.write_poem(poet, "春", seed=seed).to_dict() for seed in (7, 8)]
    assert run_charlm("poem", "春", "--seed", 7).ok.out.replace("\n", "") == records[0]["text"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--temperature", "nan"], "temperature must be a number from 0 to 5"),
        (["--top-k", "-1"], "top-k"),
        (["--top-p", "2"], "top-p"),
        (["--penalty", "inf"], "penalty"),
        (["--seed", "-3"], "seed"),
        (["--count", "0"], "count"),
        (["--candidates", "100000"], "candidates"),
        (["--temperature", "warm"], "warm"),
        (["spring"], "only Chinese"),
        (["春😀"], "😀"),
        (["春" * 57], "57 characters"),
        (["春" * 5000], "limit"),
        (["松风过小桥，", "--form", "七绝"], "lines of 5"),
        (["--form", "词"], "七绝, 五绝"),
        (["--acrostic", "一二三四五六七八九"], "1 to 8"),
        (["--acrostic", "春江花月夜", "--form", "七绝"], "only 4 lines"),
        (["秋风", "--acrostic", "春江"], "Both 秋 and 春"),
        (["--rhyme", "月"], "仄"),
        (["--rhyme", "九十东"], "not a 平水韵 group"),
        (["--model", "novel"], "needs a poem model"),
    ],
)
def test_bad_input_gets_one_sentence(arguments, cause):
    ran = run_charlm("poem", *arguments)
    assert cause in ran.error and ran.err.count("\n") == 1 and not ran.out
