import re
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from threading import Event
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

import charlm
from benchmarks.server import serving
from benchmarks.visitor import Busy, Visitor
from charlm.text.script import script_of
from charlm.ui.embed import iframe_snippet
from tests.browser import blog, chromium, look, proxy, ready, visit
from tests.support import run_training, train_arguments
from tests.test_checker import TOWER, VERDICTS, VILLAGE

MARKUP = "<img src=x onerror=alert(1)>${alert(2)}{{x}}"
CLIPBOARD = {"permissions": ["clipboard-read", "clipboard-write"]}


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


def field(page, name):
    return page.locator(f"#{name}").locator("textarea, input:not([type=range])")


def unfold(page, *names):
    for name in names:
        page.locator(f"#{name} > button").click()


def tab(page, name):
    page.get_by_role("tab", name=name).click()


def written(page):
    """The continuation's passages, once the stream has ended."""
    expect(page.locator("#novel .story")).to_have_attribute("aria-busy", "false")
    return page.locator("#novel .story").text_content()


def copied(page, button):
    page.locator(button).click()
    expect(page.locator("#told")).to_be_visible()
    return page.evaluate("navigator.clipboard.readText()")


@pytest.mark.parametrize(
    ("width", "theme"), [(900, "light"), (360, "light"), (900, "dark"), (360, "dark")]
)
def test_every_view(browser, url, width, theme):
    with visit(browser, url, width, 700, color_scheme=theme) as page:
        look(ready(page), f"arrival-{width}-{theme}")
        page.click("#write-poem")
        expect(page.locator("#poem .verse")).to_have_text(
            re.compile(r"^\s*([一-鿿㐀-䶿]{7}[，。]){4}\s*$")
        )
        assert charlm.check_poem(page.locator("#poem").inner_text()).regulated
        look(page, f"poem-{width}-{theme}")
        tab(page, "小说")
        field(page, "novel-opening").fill("话说武松")
        page.click("#write-novel")
        assert len(written(page)) > 300
        expect(page.locator("#novel .own")).to_have_text("话说武松")
        look(page, f"novel-{width}-{theme}")
        tab(page, "验律")
        field(page, "check-text").fill("黄鹤楼送孟浩然之广陵\n李白\n" + VERDICTS[8][0])
        page.click("#check-poem")
        expect(page.locator("#verdict .wrong")).to_have_text("人")
        expect(page.locator("#verdict .fault")).to_contain_text("失替")
        look(page, f"check-{width}-{theme}")
        draft = field(page, "check-text").input_value()
        page.click("#mend-poem")
        expect(page.locator("#verdict")).to_contain_text("人 →")
        expect(page.locator("#verdict .fault")).to_have_count(0)
        expect(field(page, "check-text")).to_have_value(draft)
        look(page, f"mend-{width}-{theme}")
        tab(page, "原理")
        field(page, "inside-text").fill("春风")
        expect(page.locator("#bars .bar")).to_have_count(12)
        look(page, f"inside-{width}-{theme}")


def test_steering_and_the_sliders_reach_the_poem(browser, url, poet):
    with visit(browser, url) as page:
        unfold(ready(page), "steering")
        page.get_by_label("五律").check()
        asked = {
            "opening": "松",
            "acrostic": "松风明月",
            "theme": "山居",
            "rhyme": "一东",
            "template": "????月",
        }
        for name, value in (asked | {"poem-seed": "5"}).items():
            field(page, name).fill(value)
        for name, value in {"seed": 5, "temperature": 1.4, "top_k": 5, "penalty": 1}.items():
            asked[name] = value
            field(page, f"poem-{name.replace('_', '-')}").fill(str(value))
            field(page, "opening").press("Enter")
            expect(page.locator("#poem .verse")).to_have_text(
                charlm.write_poem(poet, form="五律", **asked).text
            )
        expect(page.locator("#poem-notes")).to_contain_text("种子 5")
        page.get_by_role("button", name="藏头·春江花月").click()
        expect(page.locator("#poem .verse")).to_have_text(re.compile("春.{7}江.{7}花.{7}月"))
        expect(field(page, "theme")).to_have_value("")


def test_choosing_rewriting_and_editing(browser, url):
    with visit(browser, url) as page:
        ready(page).get_by_role("button", name="藏头·春江花月").click()
        unfold(page, "revising")
        second = page.locator("#runners-up label").nth(1)
        second.click()
        expect(page.locator("#poem .verse")).to_have_text(second.inner_text().strip())
        before = page.locator("#poem .line").all_text_contents()
        page.locator("#line").get_by_label("3").check()
        page.click("#rewrite")
        expect(page.locator("#poem .line").nth(2)).not_to_have_text(before[2])
        after = page.locator("#poem .line").all_text_contents()
        assert [a == b for a, b in zip(before, after, strict=True)] == [True, True, False, True]
        assert after[2].startswith("花")
        expect(page.locator("#line").get_by_label("3")).to_be_checked()

        field(page, "poem-text").fill(TOWER.replace("海流", "海楼"))
        expect(page.locator("#poem .wrong")).to_have_text("楼")
        expect(page.locator("#poem-notes")).to_contain_text("重韵")
        field(page, "poem-text").fill(TOWER)
        expect(page.locator("#poem .wrong")).to_have_count(0)
        page.get_by_label("竖排").check()
        page.get_by_label("标注平仄韵脚").check()
        expect(page.locator("#poem .vertical.marked .rhyme")).to_have_text(["流", "楼"])
        look(page, "revising")


def test_copying_saving_and_sharing(browser, url):
    with visit(browser, f"{url}/?poem={quote(VILLAGE)}", **CLIPBOARD) as page:
        expect(page.locator("#poem .verse")).to_have_text(VILLAGE)
        assert copied(page, "#copy-poem") == VILLAGE.replace("。", "。\n").strip()
        with page.expect_download() as saving:
            page.click("#save-poem")
        assert saving.value.path().read_bytes().startswith(b"\x89PNG")
        assert saving.value.path().stat().st_size > 30_000  # blank paper is far smaller
        page.click("#write-poem")
        expect(page.locator("#poem .verse")).not_to_have_text(VILLAGE)
        poem, link = page.locator("#poem .verse").text_content(), copied(page, "#share-poem")
        unfold(page, "more")
        assert copied(page, "#copy-snippet") == iframe_snippet(url)
        with visit(browser, url) as stranger:
            expect(ready(stranger).locator("#poem .verse")).to_have_count(0)
        with visit(browser, link) as friend:
            expect(friend.locator("#poem .verse")).to_have_text(poem)


def test_writing_a_story_by_turns(browser, url, novelist):
    def shows(text):
        expect(page.locator("#novel .story")).to_have_text(text)
        return written(page)

    with visit(browser, f"{url}/?mode=novel&prompt={quote('话说')}", **CLIPBOARD) as page:
        unfold(ready(page), "novel-options", "novel-editing")
        field(page, "length").fill("40")
        page.click("#style input")
        page.get_by_role("option", name="西游记", exact=True).click()
        asked = {"length": 40, "style": "西游记"}
        for name, value in {"seed": 5, "temperature": 1.4, "top_k": 3, "penalty": 2}.items():
            asked[name] = value
            field(page, f"novel-{name.replace('_', '-')}").fill(str(value))
            page.click("#write-novel")
            first = shows("话说" + "".join(charlm.continue_novel(novelist, "话说", **asked)))

        page.click("#go-on")
        longer = shows(first + "".join(charlm.continue_novel(novelist, first, **asked)))
        page.click("#retry")
        expect(page.locator("#novel .story")).not_to_have_text(longer)
        assert written(page).startswith(first)

        field(page, "novel-text").fill(first + MARKUP)
        page.get_by_label("另起一回").check()
        page.click("#from-edit")
        expect(page.locator("#novel .story")).to_contain_text("第二回")
        assert MARKUP[:-1] in page.locator("#novel .own").nth(1).text_content()
        story = written(page)
        assert copied(page, "#copy-novel") == story
        with page.expect_download() as saving:
            page.click("#download-novel")
        assert saving.value.path().read_text("utf-8") == story


def test_stopping(browser, url):
    with visit(browser, f"{url}/?mode=novel") as page:
        unfold(ready(page), "novel-options")
        field(page, "length").fill("5000")
        page.click("#write-novel")
        page.click("#stop")
        stopped = written(page)
        page.wait_for_timeout(500)
        assert written(page) == stopped and 0 < len(stopped) < 5000
        field(page, "length").fill("30")
        page.click("#go-on")
        expect(page.locator("#novel .story")).not_to_have_text(stopped)
        assert written(page).startswith(stopped)


def test_a_look_inside(browser, url, poet):
    with visit(browser, f"{url}/?mode=inside&prompt={quote('春')}") as page:
        best = charlm.next_tokens(poet, "春")[0]
        expect(ready(page).locator("#bars .bar").first).to_contain_text(
            f"{best.token}{best.probability:.1%}"
        )
        field(page, "inside-top-k").fill("1")
        expect(page.locator("#bars .bar").first).to_contain_text("100.0%")
        page.locator("#bars .bar").first.click()
        expect(field(page, "inside-text")).to_have_value("春" + best.token)
        expect(page.locator("#bars .token").first).to_have_text(
            charlm.next_tokens(poet, "春" + best.token)[0].token
        )


def test_languages_scripts_and_the_keyboard(browser, url):
    with visit(browser, url, locale="en-GB") as page:
        opening = ready(page).get_by_label("Opening (optional)")
        opening.fill("spring")
        opening.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("only Chinese characters")
        look(page, "english")
        page.click("#language")
        expect(page.locator("#write-poem")).to_have_text("作诗")
        page.click("#write-poem")
        expect(page.get_by_role("alert")).to_contain_text("只能用汉字")

        unfold(page, "more")
        page.get_by_label("繁體").check()
        field(page, "opening").fill("春")
        for kind in ("keydown", "keypress"):
            field(page, "opening").dispatch_event(kind, {"key": "Enter", "isComposing": True})
        page.wait_for_timeout(700)
        expect(page.locator("#poem .verse")).to_have_count(0)
        field(page, "opening").press("Tab")
        page.keyboard.press("Enter")
        assert script_of(page.locator("#poem .verse").text_content()) == "traditional"


def test_an_address_is_never_markup(browser, url):
    with visit(
        browser,
        f"{url}/?mode=check&lang=en&prompt={quote(MARKUP + '春')}&poem={quote(MARKUP + '春')}",
    ) as page:
        expect(field(ready(page), "check-text")).to_have_value(MARKUP + "春")
        expect(page.locator("#poem-notes")).to_contain_text("does not hold a whole poem")
        expect(page.locator("#tabs img")).to_have_count(0)


def test_in_a_small_frame_on_another_site_behind_a_proxy(browser):
    with (
        serving("app.py", "--root-path", "/tools/verse") as (url, *_),
        proxy(url, "/tools/verse") as address,
        blog(iframe_snippet(address).replace(' allow="clipboard-write"', "")) as post,
        visit(browser, post, 360, 700) as page,
    ):
        page.frame_locator("iframe").locator("#write-poem").wait_for()
        frame = ready(page.frames[1])
        expect(frame.locator("#header")).to_be_hidden()
        expect(frame.locator("#language")).to_be_visible()
        frame.get_by_role("button", name="边塞 七律").click()
        expect(frame.locator("#poem .line")).to_have_count(8)
        look(frame, "frame")
        unfold(frame, "revising")
        frame.get_by_label("竖排").check()
        frame.get_by_label("标注平仄韵脚").check()
        frame.locator("#poem .vertical.marked").scroll_into_view_if_needed()
        look(frame, "frame-vertical")
        with page.expect_download():
            frame.click("#save-poem")
        frame.click("#share-poem")  # a frame that may not use the clipboard shows the link
        poem, link = (
            frame.locator("#poem .verse").text_content(),
            field(frame, "told").input_value(),
        )
        for name, button, result in (
            ("小说", "#write-novel", ".story"),
            ("原理", "#bars .bar >> nth=0", ".bars"),
        ):
            tab(frame, name)
            frame.click(button)
            expect(frame.locator(result)).to_be_visible()
            look(frame, f"frame{result}")
        assert link.startswith(address)
        with visit(browser, link) as friend:
            expect(friend.locator("#poem .verse")).to_have_text(poem)


def test_a_maintainers_model_from_the_hub_and_what_stands_in_for_it(
    browser, hub, tmp_path, corpora
):
    push = ("--steps", 20, "--push", "me/tales")
    revision = run_training(
        *train_arguments(corpora / "旧事.txt", "novel", tmp_path, *push)
    ).ok.out.split()[-1]
    env = {"CHARLM_NOVEL_MODEL": "me/tales", "CHARLM_POEM_MODEL": "me/missing"}
    with serving(env=env) as (url, *_), visit(browser, f"{url}/?mode=novel&lang=en") as page:
        expect(page.locator("#footer")).to_have_text(
            f"Poem model: bundled · Novel model: {revision}"
        )
        expect(page.locator("#warnings")).to_contain_text("me/missing could not be loaded")
        page.locator("#novel-tab .examples button").first.click()
        assert len(written(page)) > 300
        unfold(page, "novel-options")
        page.click("#style input")
        expect(page.get_by_role("option")).to_have_text([re.compile("Any"), re.compile("旧事")])
    hub.fail("GET", "drop")
    with serving(env=env) as (url, *_), visit(browser, f"{url}/?lang=en") as page:
        expect(page.locator("#warnings")).to_contain_text("cached copy of me/tales")


def test_a_full_queue_says_so_in_the_visitors_language_and_recovers(browser, url):
    def join(_):
        stream = Visitor(url).stream("novel", length=5000)
        with suppress(Busy):
            for _ in stream:
                if leave.wait(0.1):
                    break
            return "served"

    leave = Event()
    with visit(browser, url, tolerated="503") as page, ThreadPoolExecutor(130) as pool:
        ready(page)
        try:
            crowd = [pool.submit(join, number) for number in range(130)]
            assert next(as_completed(crowd)).result() is None
            page.locator("#write-poem").click()
            expect(page.get_by_text("此刻人多")).to_be_visible()
        finally:
            leave.set()
        assert 100 <= [visitor.result() for visitor in crowd].count("served") < 130
        page.locator("#write-poem").click()
        expect(page.locator("#poem .line")).to_have_count(4)
