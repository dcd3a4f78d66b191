"""The HTML viewer and the SVG's script, in headless Chromium."""

import urllib.parse

import pytest

from support import RECORDED, SYSROOT, run
from support.browser import Browser
from support.flame import (AFTER, BEFORE, MARKUP_NAMES, NEEDLES, PERF_SCRIPT, ROW_HEIGHT, colour_at,
                           hover, point_at, read_boxes, read_table)

# In percent of the width: main has 0-10 to itself, emit is 10-50 and parse is 50-100.
CALLS = ("main 10\nmain;emit 15\nmain;emit;alloc 25\n"
         "main;parse 5\nmain;parse;alloc 15\nmain;parse;parse;lex 30\n")


@pytest.fixture(scope="module")
def browser():
    with Browser() as started:
        yield started


@pytest.fixture
def draw(tmp_path):
    def write(text, *options, to="html"):
        run("flame", "-o", tmp_path / f"flame.{to}", *options, stdin=text)
        return tmp_path / f"flame.{to}"
    return write


def crumbs(page):
    return page.evaluate("[...document.querySelectorAll('#crumbs button')].map(b => b.title)")


def names(page, table):
    return [row[-1] for row in read_table(page, table)]


def matched(page, pattern):
    page.fill("#search", pattern)
    return page.textContent("#matched")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def test_pointing_zooming_and_going_back(browser, draw):
    with browser.open(draw(CALLS), reducedMotion="reduce") as page:
        assert page.textContent("#totals") == "100 samples"
        assert hover(page, 0.05, 2) is None and colour_at(page, 0.05, 2)[3] == 0
        assert hover(page, 0.7, 2) == {"name": "parse", "Total": ["50 samples", "50.00%"],
                                       "Self": ["5 samples", "5.00%"]}

        page.mouse.click(*point_at(page, 0.7, 2))
        assert crumbs(page) == ["all", "main", "parse"]
        assert page.textContent("#zoom-share") == "50.00%"
        assert hover(page, 0.05, 2)["name"] == "parse" and colour_at(page, 0.05, 2)[3] > 0
        assert hover(page, 0.2, 3)["Total"] == ["15 samples", "15.00%"]

        page.click("#crumbs button:text-is('main')")
        assert crumbs(page) == ["all", "main"]
        page.goBack()
        assert crumbs(page) == ["all", "main", "parse"]


def test_views_and_keys(browser, draw):
    with browser.open(draw(CALLS)) as page:
        press(page, "ArrowUp", "ArrowUp", "ArrowUp", "ArrowLeft")
        assert page.textContent("#tooltip .name") == "emit"
        press(page, "Enter")
        assert crumbs(page) == ["all", "main", "emit"]
        press(page, "Backspace")
        assert crumbs(page) == ["all", "main"]
        press(page, "/", "l", "e", "Enter")
        assert page.textContent("#matched") == "30.00%"
        assert page.textContent("#tooltip .name") == "lex"
        press(page, "Escape", "Escape")
        assert (page.textContent("#matched"), crumbs(page)) == ("", ["all"])

        press(page, "2")
        assert hover(page, 0.3, 2, hangs=True)["name"] == "emit"
        page.click("#order [value=size]")
        assert hover(page, 0.3, 2, hangs=True)["name"] == "parse"
        page.click("#inverted")
        assert hover(page, 0.1, 1, hangs=True) == {
            "name": "alloc", "Total": ["40 samples", "40.00%"], "Self": ["40 samples", "40.00%"]}
        assert hover(page, 0.3, 2, hangs=True) == {
            "name": "parse", "Total": ["15 samples", "15.00%"], "Self": ["0 samples", "0.00%"]}

        press(page, "t", "?")
        assert page.isHidden("#panel") and page.isVisible("#help")


def test_the_table_counts_recursion_once(browser, draw):
    with browser.open(draw(CALLS)) as page:
        assert read_table(page, "#functions") == [
            ["40 40.00%", "40 40.00%", "alloc"], ["30 30.00%", "30 30.00%", "lex"],
            ["15 15.00%", "40 40.00%", "emit"], ["10 10.00%", "100 100.00%", "main"],
            ["5 5.00%", "50 50.00%", "parse"]]
        page.click("#sort-total")
        assert names(page, "#functions") == ["main", "parse", "alloc", "emit", "lex"]
        page.click("#sort-name")
        page.click("#sort-name")
        assert names(page, "#functions") == ["parse", "main", "lex", "emit", "alloc"]

        page.click("#functions td:text-is('parse')")
        assert read_table(page, "#callers") == [["50 50.00%", "main"], ["30 30.00%", "parse"]]
        assert read_table(page, "#callees") == [["30 30.00%", "lex"], ["30 30.00%", "parse"],
                                                ["15 15.00%", "alloc"]]
        page.click("#callees td:text-is('alloc')")
        assert read_table(page, "#callers") == [["25 25.00%", "emit"], ["15 15.00%", "parse"]]

        assert matched(page, "^(parse|lex)$") == "50.00%"
        assert names(page, "#functions") == ["parse", "lex"]
        assert colour_at(page, 0.7, 2) == colour_at(page, 0.9, 4) != colour_at(page, 0.3, 2)
        assert [matched(page, text) for text in ("LEX", "lex(", "m")] == [
            "0.00%", "0.00%", "100.00%"]


def test_events_threads_and_the_view_in_the_url(browser, draw):
    path = draw(PERF_SCRIPT)
    with browser.open(path) as page:
        assert page.textContent("#totals") == "cycles · 1,000 events · 5 samples"
        page.selectOption("#thread", {"label": "worker, 2 threads (40.00%)"})
        assert read_table(page, "#functions")[0] == ["400 100.00%", "400 100.00%", "hash"]
        page.selectOption("#thread", {"index": 4})
        assert page.textContent("#totals") == "cycles · 100 events · 1 sample"
        page.selectOption("#thread", {"label": "app 10 (60.00%)"})
        page.selectOption("#event", {"label": "faults"})
        assert page.textContent("#totals") == "faults · 4 events · 2 samples"

        page.click("#icicle")
        page.mouse.click(*point_at(page, 0.9, 3, hangs=True))
        page.click("#toggle-theme")
        assert matched(page, "em|#&") == "75.00%"
        fragment = urllib.parse.urlsplit(page.evaluate("location.href")).fragment

    with browser.open(path, fragment) as page:
        assert crumbs(page) == ["all", "app", "main", "parse"]
        assert hover(page, 0.1, 3, hangs=True)["Total"] == ["1 event", "25.00%"]
        assert page.textContent("#matched") == "75.00%"
        assert page.textContent("#selected-name") == "parse"
        assert page.getAttribute("html", "data-theme") == "dark"

        page.evaluate("location.hash = 'event=9&thread=x&zoom=7.-1&view=?&sort=&theme=a'")
        page.reload()
        assert page.textContent("#totals") == "cycles · 1,000 events · 5 samples"
        assert hover(page, 0.1, 1)["name"] == "app"


def test_a_chart(browser, draw):
    with browser.open(draw(PERF_SCRIPT, "--chart")) as page:
        assert [hover(page, share, 3)["name"] for share in (0.05, 0.2, 0.5)] == [
            "parse", "emit", "parse"]
        last = hover(page, 0.95, 1)
        assert last["Total"] == ["100 events", "10.00%"]
        assert last["Starts at"] + last["Thread"] == ["3.00 ms", "12"]


def test_a_recording_has_lines_and_a_verdict(browser, tmp_path):
    source = [RECORDED / "perf" / "pie.perf.data", "--sysroot", SYSROOT]
    run("flame", *source, "-o", tmp_path / "flame.html")
    with browser.open(tmp_path / "flame.html", "search=^fct_b$", width=380, height=700,
                      colorScheme="dark") as page:
        press(page, "n")
        assert page.textContent("#tooltip .place").startswith("app · /tmp/demo/app/app.c:")
        assert page.textContent("#health b") in run("doctor", *source).stdout.lower()
        assert "unnamed" in page.textContent("#health")
        assert page.getAttribute("html", "data-theme") == "dark"
        assert page.evaluate("document.documentElement.scrollWidth") == 380


@pytest.mark.parametrize("kind", ["html", "svg"])
def test_search_counts_frames_too_thin_to_draw(browser, draw, kind):
    with browser.open(draw(NEEDLES, to=kind)) as page:
        shares = [matched(page, text).split()[-1] for text in ("needle", "^f7$", "needle|main")]
        assert shares == ["0.30%", "<0.01%", "100.00%"]


def test_markup_stays_text(browser, draw):
    path = draw(";".join(MARKUP_NAMES) + " 1\n", "--title", MARKUP_NAMES[0])
    with browser.open(path) as page:
        assert page.textContent("#title") == MARKUP_NAMES[0]
        assert names(page, "#functions")[1:] == sorted(MARKUP_NAMES[:-1])
        assert hover(page, 0.5, 1)["name"] == MARKUP_NAMES[0]
        page.mouse.click(*point_at(page, 0.5, len(MARKUP_NAMES)))
        assert crumbs(page) == ["all", *MARKUP_NAMES]
        assert page.evaluate("document.querySelectorAll('script, img').length") == 2


def test_a_deep_stack_scrolls(browser, draw):
    with browser.open(draw("f;" * 20_000 + "leaf 1\n"), "search=leaf") as page:
        press(page, "n", "Enter")
        assert crumbs(page)[-2:] == ["f", "leaf"]
        assert page.evaluate("document.getElementById('graph').scrollTop") < -300_000
        page.click("#overview")
        assert page.evaluate("document.getElementById('graph').scrollTop") == pytest.approx(
            -20_000 * ROW_HEIGHT / 2, rel=0.02)


def test_a_diff(browser, tmp_path):
    (tmp_path / "before").write_text(BEFORE)
    (tmp_path / "after").write_text(AFTER)
    run("diff", "before", "after", "-o", "diff.html", cwd=tmp_path)
    with browser.open(tmp_path / "diff.html") as page:
        assert page.textContent("#totals") == "45 samples → 60 samples · +33.3%"
        assert hover(page, 0.5, 1)["Total"] == ["45", "60", "+15", "+33.3%"]
        assert hover(page, 62 / 105, 2)["Self"] == ["5", "0", "−5", "gone"]
        assert read_table(page, "#functions")[:3] == [
            ["+20 +200.0%", "+20 +200.0%", "10", "30", "a"],
            ["−6 −60.0%", "−6 −60.0%", "10", "4", "b"], ["+6 new", "+6 new", "0", "6", "fresh"]]
        grew, noise, gone = (colour_at(page, x, 2) for x in (0.3, 0.48, 62 / 105))
        assert grew[0] > grew[2] + 50 and abs(noise[0] - noise[2]) < 10 and gone[0] < gone[2]
        page.click("#widths [value=after]")
        assert hover(page, 0.49, 2)["name"] == "a"
        assert matched(page, "^a$") == "22.22% → 50.00%"

    run("diff", "--normalize", "before", "after", "-o", "diff.html", cwd=tmp_path)
    with browser.open(tmp_path / "diff.html") as page:
        assert "scaled by 1.333" in page.textContent("#note")
        assert hover(page, 0.5, 1)["Total"] == ["60", "60", "0", "0.0%"]


def test_svg_zoom(browser, draw):
    long_names = ["outer::Inner::method_name", "io/netty/Loop.run", "日本語の関数名です", "&<>" * 9]
    path = draw(CALLS + "".join(f"z;{name} 7\n" for name in long_names)
                + "<Terminal<Output> as Create>::new 22\n", to="svg")
    static = read_boxes(path.read_bytes())

    def shown():
        return sorted(page.evaluate("""[...document.querySelectorAll("#frames g:not(.hidden)")].map(
            (g) => [g.lastChild.textContent, Number(g.children[1].getAttribute("width"))])"""))

    with browser.open(path) as page:
        page.click("g:has(> title:text('emit ('))")
        whole = static[0].width
        assert dict(shown()) == pytest.approx(
            {"all": whole, "main": whole, "emit": whole, "alloc": whole * 25 / 40})
        page.click("#reset")
        assert shown() == sorted([box.label, box.width] for box in static)
        page.hover("g:has(> title:text('lex ('))")
        assert page.textContent("#details").startswith("lex (30 samples, 20.00%")


def test_svg_search_keeps_events_apart(browser, draw):
    with browser.open(draw(PERF_SCRIPT, "--event", "all", to="svg")) as page:
        assert matched(page, "emit") == "Matched 20.00% of cycles, 75.00% of faults"
        assert page.evaluate("document.querySelectorAll('.match').length") == 2
