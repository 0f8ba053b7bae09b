import csv
import io
import json
import tarfile
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from charlm.text.script import to_traditional
from tests.support import run_training
from training.corpus.documents import Document
from training.corpus.files import MAX_BYTES
from training.kinds import KINDS

ENCODINGS = st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "gb18030"])
LINE_ENDS = st.sampled_from(["\n", "\r\n", "\r"])


def table(poems, delimiter=","):
    text = io.StringIO()
    rows = [("题目", "作者", "内容"), *((title, "无名氏", poem) for title, poem in poems)]
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(rows)
    return text.getvalue()


def couplets(poem):
    return poem.replace("。", "。\n")


# name -> (suffix, whether titles survive, how it is written)
POEM_LAYOUTS = {
    "title:poem": ("txt", True, lambda ps: "".join(f"{t}:{p}\n" for t, p in ps)),
    "title：poem": ("txt", True, lambda ps: "诗集\n\n" + "".join(f"{t}：{p}\n\n" for t, p in ps)),
    "title::author::poem": ("txt", True, lambda ps: "".join(f"{t}::无名氏::{p}\n" for t, p in ps)),
    "a poem a line": ("txt", False, lambda ps: "诗集\n" + "".join(f"{p}\n" for _, p in ps)),
    "blank rows": (
        "txt",
        False,
        lambda ps: "".join(p + "\n" * (1 + (i % 3 == 0)) for i, (_, p) in enumerate(ps)),
    ),
    "half-width": (
        "txt",
        False,
        lambda ps: "\n".join(p.replace("，", ",").replace("。", ".") for _, p in ps),
    ),
    "blocks": ("txt", False, lambda ps: "\n".join(couplets(p) for _, p in ps)),
    "titled blocks": (
        "txt",
        True,
        lambda ps: "\n".join(f"{t}\n无名氏\n{couplets(p)}" for t, p in ps),
    ),
    "under titles": ("txt", True, lambda ps: "".join(f"{t}\n{couplets(p)}" for t, p in ps)),
    "wrapped blocks": ("txt", False, lambda ps: "\n\n".join(textwrap.fill(p, 20) for _, p in ps)),
    "json": (
        "json",
        True,
        lambda ps: json.dumps([{"title": t, "paragraphs": couplets(p).split()} for t, p in ps]),
    ),
    "csv": ("csv", True, table),
    "csv under a title": ("csv", True, lambda ps: "诗集;;\n;;\n" + table(ps, ";") + ";;\n"),
    "tsv": ("txt", True, lambda ps: table(ps, "\t")),
}


def wrapped(paragraph, indent):
    return textwrap.fill(paragraph, 36, initial_indent=indent)


NOVEL_LAYOUTS = {
    "plain": lambda h, ps: "\n".join([h, *ps]),
    "indented": lambda h, ps: "\n\n".join([h.replace(" ", "　"), *("　　" + p for p in ps)]),
    "wrapped": lambda h, ps: "\n".join([h, *(wrapped(p, "    ") for p in ps)]),
    "wrapped and double-spaced": lambda h, ps: "\n".join(
        [h, *(wrapped(p, "　　") for p in ps)]
    ).replace("\n", "\n\n"),
    "wrapped with blank lines": lambda h, ps: "\n\n".join([h, *(wrapped(p, "") for p in ps)]),
    "spaces between characters": lambda h, ps: "\n".join(
        " ".join(line) for line in [h.replace(" ", ""), *ps]
    ),
    "a chapter a line": lambda h, ps: "　　".join([h, *ps]),
}


def read(folder, text, kind, suffix="txt", encoding="utf-8", end="\n"):
    path = folder / f"书.{suffix}"
    path.write_bytes(text.replace("\n", end).encode(encoding))
    return KINDS[kind].read([path]).documents


@pytest.mark.parametrize("layout", POEM_LAYOUTS)
@settings(max_examples=8)
@given(encoding=ENCODINGS, end=LINE_ENDS)
def test_poems_read_alike_however_they_are_saved(tmp_path, poems, layout, encoding, end):
    suffix, titled, write = POEM_LAYOUTS[layout]
    expected = [Document(poem, title * titled) for title, poem in poems]
    assert read(tmp_path, write(poems), "poem", suffix, encoding, end) == expected


@pytest.mark.parametrize("layout", NOVEL_LAYOUTS)
@settings(max_examples=8)
@given(encoding=ENCODINGS, end=LINE_ENDS)
def test_novels_read_alike_however_they_are_saved(tmp_path, chapters, layout, encoding, end):
    banner = "《旧事》\n更多TXT电子书下载：http://books.example\n--------\n"
    text = banner + "\n".join(NOVEL_LAYOUTS[layout](*chapter) for chapter in chapters)
    expected = [Document("\n".join(paragraphs), heading, "书") for heading, paragraphs in chapters]
    assert read(tmp_path, text, "novel", "txt", encoding, end) == expected


def test_a_whole_novel_on_one_line(tmp_path, chapters):
    text = " ".join(part for heading, paragraphs in chapters for part in (heading, *paragraphs))
    assert [(d.title, d.text.split("\n")) for d in read(tmp_path, text, "novel")] == chapters


def test_a_folder_of_numbered_files_is_one_book(tmp_path, chapters):
    for number, (heading, paragraphs) in enumerate(chapters, 8):
        (tmp_path / f"{number}.txt").write_text("\n".join([heading, *paragraphs]), "utf-8")
    found = [(d.title, d.book) for d in KINDS["novel"].read([tmp_path]).documents]
    assert found == [(heading, tmp_path.name) for heading, _ in chapters]


def test_big5_and_a_named_encoding(tmp_path, chapters):
    text = to_traditional("".join(chapters[0][1])).encode("cp950", "ignore").decode("cp950")
    assert read(tmp_path, text, "novel", encoding="cp950")[0].text == text
    inspect = ("inspect", tmp_path / "书.txt", "--kind", "novel", "--json", "--encoding")
    assert run_training(*inspect, "big5hkscs").records[0]["characters"] == len(text)
    assert "is not utf-8" in run_training(*inspect, "utf-8").error
    assert "name of an encoding" in run_training(*inspect, "morse").error


@pytest.mark.parametrize(
    ("dirty", "clean"),
    [
        ('他道：“来了。"众人道："好！"', "他道：“来了。”众人道：“好！”"),
        ("他道：「說『好』。」", "他道：“說‘好’。”"),
        ("有个秀士①， 姓王。", "有个秀士，姓王。"),
        ("保河东无虞[虞（yu，音鱼）——忧虑。]也。", "保河东无虞也。"),
        ("走了。\n①秀士：读书人。\n好。\n注释：\n储君——帝王的继承人。", "走了。\n好。"),
        ("走了。\n储君——帝王的继承人。\n遘疾——染病。", "走了。"),
        ("走了。\n忽听一声——原来是他。", "走了。\n忽听一声——原来是他。"),
        ("那氵㸒贼{台皿}\ue003〓来了。", "那淫贼□□□来了。"),
        ('写道：&lt;FONT face="楷体"&gt;来了。', "写道：来了。"),
        ("“哎哟”——是他。他（姓王）说 good day 来了。", "“哎哟”——是他。他（姓王）说good day来了。"),
        ("第四回中既已表明，此回不写。\n好。", "第四回中既已表明，此回不写。\n好。"),
    ],
)
def test_cleaning_prose(tmp_path, dirty, clean):
    assert [d.text for d in read(tmp_path, f"第一回 起\n{dirty}", "novel")] == [clean]


@pytest.mark.parametrize(
    "heading", ["第3回 起", "第一一四回 起", "第—百回", "第叁回 起承 转合", "楔子", "第12章 起"]
)
def test_headings(tmp_path, heading):
    assert [d.title for d in read(tmp_path, f"第一回\n话说。\n{heading}\n却说。", "novel")] == [
        "第一回",
        heading,
    ]


@pytest.mark.parametrize(
    ("dirty", "clean"),
    [
        (
            "汉主事[祁]连，良人（一作「郎」（误））在高阙。（见《某书》卷三）。",
            "汉主事祁连，良人在高阙。",
        ),
        ("层{山廛}石崖寒，苞枿ba矣哉。", "层□石崖寒，苞枿□矣哉。"),
        ("烟生遥?隐，月落半崖阴。", "烟生遥□隐，月落半崖阴。"),
        ("烟生遥岸隐，月落几时回?", "烟生遥岸隐，月落几时回？"),
        ("孝于何，通神明", "孝于何，通神明。"),
    ],
)
def test_cleaning_verse(tmp_path, dirty, clean):
    assert [d.text for d in read(tmp_path, dirty, "poem")] == [clean]


@given(
    st.text('春江第一回，。:：（）[]{}"?a \n\t,①—', max_size=80),
    st.sampled_from(["poem", "novel", "lines"]),
)
def test_any_text_is_read_or_refused(tmp_path, text, kind):
    (tmp_path / "any.txt").write_text(text, "utf-8")
    ran = run_training("inspect", tmp_path / "any.txt", "--kind", kind)
    assert ran.status == 0 or ran.error


def test_near_duplicates_stay_on_one_side(poems):
    documents = [Document(text) for _, text in poems] + [
        Document("某" + text[1:-2] + "某。") for _, text in poems
    ]
    data = KINDS["poem"].split(documents)
    assert data.validation
    assert not {d.text[1:-2] for d in data.training} & {d.text[1:-2] for d in data.validation}


def test_each_book_is_split_in_reading_order(chapters):
    documents = [Document("\n".join(ps), h, "甲乙"[i // 3]) for i, (h, ps) in enumerate(chapters)]
    data = KINDS["novel"].split(documents)
    for book in "甲乙":
        whole, begun, ended = (
            "".join(d.text for d in side if d.book == book).replace("\n", "")
            for side in (documents, data.training, data.validation)
        )
        assert begun + ended == whole and 0.03 < len(ended) / len(whole) < 0.12


def test_inspect_tells_what_it_did(tmp_path, poems):
    (tmp_path / "2.txt").write_text("\n".join(p for _, p in poems[:4] * 2) + "（注）", "utf-8")
    (tmp_path / "cover.jpg").write_bytes(b"\xff\xd8")
    with tarfile.open(archive := tmp_path.parent / "poems.tar.xz", "w:xz") as tar:
        tar.add(tmp_path, "poems")
    for path in (tmp_path, archive):
        (found,) = run_training("inspect", path, "--kind", "poem", "--json").records
        assert (found["documents"], found["characters"], found["punctuation"]) == (
            8,
            336,
            round(48 / 336, 4),
        )
        assert sorted(found["dropped"].values()) == [1, 1, 4] and found["forms"]["七律"] == 2
    assert "4 repeated or empty poems" in run_training("inspect", tmp_path, "--kind", "poem").ok.out


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", b"", "no poem text"),
        ("a.txt", bytes(range(256)) * 9, "is not UTF-8"),
        ("a.json", b'[{"paragraphs": ', "not valid JSON"),
        ("a.csv", "甲,乙\n春,春眠不觉晓".encode(), "no header"),
        ("a.tar.xz", b"\xfd7zXZ\0broken", "damaged"),
    ],
)
def test_unreadable_files_are_named(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    assert cause in run_training("inspect", tmp_path / name, "--kind", "poem").error


def test_too_large_a_corpus_is_refused_unread(tmp_path):
    with (tmp_path / "huge.txt").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    assert "limit of 300 MB" in run_training("inspect", tmp_path, "--kind", "novel").error
