import csv
import io
import json
import re
import tarfile
import textwrap
import zipfile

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


def parted(poem, separator):
    return separator.join(re.findall("[^，。]+", poem))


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
    "bars in JSON Lines": (
        "jsonl",
        True,
        lambda ps: "\n".join(json.dumps({"title": t, "content": parted(p, "|")}) for t, p in ps),
    ),
    "bars": ("txt", False, lambda ps: "\n".join(parted(p, "｜") for _, p in ps)),
    "slashes": ("txt", False, lambda ps: "\n".join(parted(p, " / ") for _, p in ps)),
    "title|author|lines": (
        "txt",
        True,
        lambda ps: "\n".join(f"{t}|无名氏|{parted(p, '|')}" for t, p in ps),
    ),
    "title and poem": ("txt", True, lambda ps: "\n".join(f"{t} 无名氏 {p}" for t, p in ps)),
    "<br>": ("csv", True, lambda ps: table((t, p.replace("。", "。<br />")) for t, p in ps)),
    "<p>": ("csv", True, lambda ps: table((t, f"<p>{parted(p, '</p><p>')}</p>") for t, p in ps)),
    "a literal \\n": ("txt", True, lambda ps: "\n".join(f"{t}:" + parted(p, "\\n") for t, p in ps)),
    "no stops at line ends": (
        "csv",
        True,
        lambda ps: table((t, p.replace("。", "\n")) for t, p in ps),
    ),
    "．and small marks": (
        "txt",
        True,
        lambda ps: "".join(f"{t}\n{couplets(p)}" for t, p in ps).translate(
            str.maketrans("，。", "﹐．")
        ),
    ),
    "radicals": (
        "txt",
        False,
        lambda ps: "\n".join(p for _, p in ps).translate(str.maketrans("一山风长西", "⼀⼭⻛⻓⻄")),
    ),
    "a line a row": (
        "txt",
        True,
        lambda ps: "\n\n".join(f"{t}\n" + parted(p, "\n") for t, p in ps),
    ),
    "page references": (
        "txt",
        True,
        lambda ps: "".join(
            f"第7筆\n　{t}　无名氏\n{couplets(p)}[頁]卷,冊....[5]1,1\n" for t, p in ps
        ),
    ),
    "notes": (
        "txt",
        True,
        lambda ps: "".join(f"001{t}--无名氏①\n{couplets(p)}①无名氏：唐人，不详。\n" for t, p in ps),
    ),
    "sections of notes": (
        "txt",
        True,
        lambda ps: "\n".join(
            f"《{t}》\n{couplets(p)}\n【注释】\n依，靠着。\n尽，消失。\n" for t, p in ps
        ),
    ),
    "sources below": (
        "txt",
        False,
        lambda ps: "\n".join(f"{couplets(p)}（《某集》第12页）\n" for _, p in ps),
    ),
    "全唐诗": (
        "txt",
        True,
        lambda ps: "全唐诗\n\n" + "\n".join(f"卷1_2 【{t}】无名氏\n\n{couplets(p)}" for t, p in ps),
    ),
    "Markdown": (
        "md",
        True,
        lambda ps: "# 诗集\n\n" + "\n".join(f"## {t}\n\n{couplets(p)}" for t, p in ps),
    ),
    "nested JSON": (
        "json",
        True,
        lambda ps: json.dumps(
            {
                "title": "集",
                "abstract": "此集所收，皆为近体诗。",
                "content": [{"content": [{"chapter": t, "paragraphs": [p]} for t, p in ps]}],
            }
        ),
    ),
    "a list of strings": ("json", False, lambda ps: json.dumps([p for _, p in ps])),
    "a wrapped list of strings": (
        "json",
        False,
        lambda ps: json.dumps({"n": 1, "data": [p for _, p in ps]}),
    ),
    "lists of lines": (
        "json",
        False,
        lambda ps: json.dumps([parted(p, " ").split() for _, p in ps]),
    ),
    "other keys": (
        "json",
        True,
        lambda ps: json.dumps(
            {
                str(i): {
                    "Name": t,
                    "by": "无名氏",
                    "sense": "写的是景，也写了作者的心情。",
                    "lines": couplets(p).split(),
                }
                for i, (t, p) in enumerate(ps)
            }
        ),
    ),
    "titles as keys": ("jsonl", True, lambda ps: "\n".join(json.dumps({t: p}) for t, p in ps)),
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
    "a number in brackets": lambda h, ps: "\n".join([f"【{h[:3]}】{h[4:]}", *ps]),
    "a heading in brackets": lambda h, ps: "\n".join([f"[{h}]", *ps]),
    "Markdown": lambda h, ps: "\n\n".join([f"## **{h}**", *ps]),
    "in a volume": lambda h, ps: "\n".join([f"第一卷 风起 {h}", *ps]),
    "under a volume": lambda h, ps: "\n".join(["卷之二", h, "☆★" * 9, *ps]),
    "．and small marks": lambda h, ps: "\n".join([h, *ps]).translate(str.maketrans("，。", "﹐．")),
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
    expected = [
        Document("\n".join(paragraphs), heading, "书", "书") for heading, paragraphs in chapters
    ]
    assert read(tmp_path, text, "novel", "txt", encoding, end) == expected


@pytest.mark.parametrize("between", ["\n", ""])
def test_a_title_may_hold_a_comma(tmp_path, poems, between):
    text = between.join(f"{title}，偶题\n无名氏\n{couplets(poem)}" for title, poem in poems)
    assert read(tmp_path, text, "poem") == [Document(p, f"{t}，偶题") for t, p in poems]
    assert read(tmp_path, text.replace("无名氏\n", ""), "poem") == read(tmp_path, text, "poem")


def test_a_series_under_one_title_is_several_poems(tmp_path, poems):
    text = "".join("杂咏\n" * (i % 4 == 0) + f"{poem}\n" for i, (_, poem) in enumerate(poems))
    assert read(tmp_path, text, "poem") == [Document(poem, "杂咏") for _, poem in poems]


def test_a_folder_of_json_lines(tmp_path, poems):
    for i, (_, poem) in enumerate(poems[:3]):
        (tmp_path / f"{i}.jsonl").write_text(json.dumps({"content": poem}) + "\n", "utf-8")
    (tmp_path / "authors.json").write_text(
        json.dumps([{"name": "甲", "desc": "字某某，某地人，有诗集一卷。"}])
    )
    assert KINDS["poem"].read([tmp_path]).documents == [Document(poem) for _, poem in poems[:3]]


@pytest.mark.parametrize(
    ("suffix", "write"),
    [
        ("json", json.dumps),
        ("json", lambda texts: json.dumps({"about": "今人的介绍。", "data": texts})),
        ("jsonl", lambda texts: "\n".join(map(json.dumps, texts))),
        ("jsonl", lambda texts: "\n".join(json.dumps({"id": "1", "text": text}) for text in texts)),
    ],
)
def test_a_novel_in_json(tmp_path, chapters, suffix, write):
    texts = ["\n".join(paragraphs) for _, paragraphs in chapters]
    assert [d.text for d in read(tmp_path, write(texts), "novel", suffix)] == texts


def test_a_novel_from_project_gutenberg(tmp_path, chapters):
    story = "\n".join(chapters[0][1])
    (path := tmp_path / "pg123.txt").write_text(
        "An eBook of 舊事\nTitle: 舊事\n\n*** START OF THE PROJECT GUTENBERG EBOOK 舊事 ***\n\n"
        f"Produced by volunteers\n\n{story}\n\nEnd of the Project Gutenberg EBook of 舊事\nTerms.\n",
        "utf-8",
    )
    assert KINDS["novel"].read([path]).documents == [Document(story, "", "pg123", "舊事")]


def test_an_epub_is_read_in_the_order_of_its_spine(tmp_path, chapters):
    names = ["cover", *"zyxwvu"]
    with zipfile.ZipFile(path := tmp_path / "a.epub", "w") as book:
        book.writestr(
            "OPS/book.opf",
            "<package xmlns='urn:opf' xmlns:dc='urn:dc'><metadata><dc:title>旧事</dc:title></metadata>"
            + "".join(
                f"<item id='{n}' href='text/{n}.xhtml'/><itemref idref='{n}'/>" for n in names
            )
            + "</package>",
        )
        for name, (heading, paragraphs) in zip(
            names, [("封面", ["某社出版。"]), *chapters], strict=True
        ):
            body = "".join(f"<p>{p[:9]}\n  <b>{p[9:]}</b><sup>1</sup></p>" for p in paragraphs)
            page = f"<?xml version='1.0'?><html><head><title>旧事</title></head><h2>{heading}</h2>{body}</html>"
            book.writestr(f"OPS/text/{name}.xhtml", page)
    expected = [Document("\n".join(ps), heading, "a", "旧事") for heading, ps in chapters]
    assert KINDS["novel"].read([path]).documents == expected


@pytest.mark.parametrize("encoding", ["utf-8", "gb18030", "cp950"])
@settings(max_examples=15)
@given(where=st.floats(0, 1), byte=st.integers(128, 255), cut=st.booleans(), named=st.booleans())
def test_a_damaged_book_loses_a_paragraph_at_most(
    tmp_path, chapters, encoding, where, byte, cut, named
):
    text = "☆★" * 20 + "".join(f"\n{p}" for _, paragraphs in chapters for p in paragraphs)
    content = (to_traditional(text) if encoding == "cp950" else text).encode(encoding, "ignore")
    at, whole = 200 + int(where * (len(content) - 200)), set(content.decode(encoding).split()[1:])
    (path := tmp_path / "a.txt").write_bytes(
        (content[:at] + bytes([byte]) + content[at:])[: -cut or None]
    )
    corpus = KINDS["novel"].read([path], encoding if named else None)
    assert len(whole - set(corpus.documents[0].text.split())) <= 1 + cut
    assert not cut or any("unreadable" in reason for reason in +corpus.dropped)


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
        ("卷一卷袖子。\n第一节课。", "卷一卷袖子。\n第一节课。"),
        ("第四回中既已表明，此回不写。\n好。", "第四回中既已表明，此回不写。\n好。"),
    ],
)
def test_cleaning_prose(tmp_path, dirty, clean):
    assert [d.text for d in read(tmp_path, f"第一回 起\n{dirty}", "novel")] == [clean]


@pytest.mark.parametrize(
    "heading",
    [
        "第3回 起",
        "第一一四回 起",
        "第—百回",
        "第叁回 起承 转合",
        "楔子",
        "第12章 起",
        "卷一 起",
        "第三卷 起 承",
        "第二则",
    ],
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
        ("a.txt", "春眠不觉晓，处处闻啼鸟。".encode("utf-16-le") * 9, "byte order mark"),
        ("a.json", b'[{"paragraphs": ', "not valid JSON"),
        ("a.jsonl", b"{}\n{}\n{", "Line 3 of a.jsonl"),
        ("a.json", b"[" * 900 + b"]" * 900 + b"\n" + b"[" * 9000, "nested too deeply"),
        ("a.epub", b"PK", "damaged"),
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
