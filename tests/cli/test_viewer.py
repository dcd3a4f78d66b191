"""The HTML viewer and the SVG's script, in headless Chromium and Firefox."""

import json
import random
import urllib.parse

import pytest

from support import RECORDED, SYSROOT, run
from support.browser import BROWSERS, Browser
from support.flame import (AFTER, BEFORE, MARKUP_NAMES, NEEDLES, PERF_SCRIPT, ROW_HEIGHT, colour_at,
                           hover, perf_script, point_at, read_boxes, read_table, track_colour,
                           track_point)
from support.perfdata import SAMPLE_ID_ALL, Event, PerfData
from support.profiles import json_lines
from support.source import CALL_OF_MIX, LAST_STORE, MIX, STORE, build, edit, record

# In percent of the width: main has 0-10 to itself, emit is 10-50 and parse is 50-100.
CALLS = ("main 10\nmain;emit 15\nmain;emit;alloc 25\n"
         "main;parse 5\nmain;parse;alloc 15\nmain;parse;parse;lex 30\n")


@pytest.fixture(scope="module", params=BROWSERS)
def browser(request):
    with Browser(request.param) as started:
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


def go_back(page):
    page.evaluate("new Promise((done) => { onpopstate = () => done(0); history.back() })")


def box_of(page, selector):
    return page.evaluate(
        f"document.querySelector({json.dumps(selector)}).getBoundingClientRect().toJSON()")


def test_pointing_zooming_and_going_back(browser, draw):
    with browser.open(draw(CALLS)) as page:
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
        go_back(page)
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
            "name": "parse", "Total": ["15 samples", "15.00%"], "Self": ["15 samples", "15.00%"]}
        assert page.textContent("#tooltip .subject") == "Cost of alloc, called this way:"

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

        page.click("#functions bdi:text-is('parse')")
        assert read_table(page, "#callers") == [["5 5.00%", "50 50.00%", "main"],
                                                ["0 0.00%", "30 30.00%", "parse"]]
        assert read_table(page, "#callees") == [["30 30.00%", "30 30.00%", "lex"],
                                                ["0 0.00%", "30 30.00%", "parse"],
                                                ["15 15.00%", "15 15.00%", "alloc"]]
        page.click("#callees bdi:text-is('alloc')")
        assert names(page, "#callers") == ["emit", "parse"]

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
                      theme="dark") as page:
        press(page, "n")
        assert page.textContent("#tooltip .place").startswith("app · /tmp/demo/app/app.c:")
        assert page.textContent("#health b") in run("doctor", *source).stdout.lower()
        assert "unnamed" in page.textContent("#health")
        if browser.kind == "chromium":  # Firefox's driver cannot set the system's theme
            assert page.getAttribute("html", "data-theme") == "dark"
        assert page.evaluate("document.documentElement.scrollWidth") <= 380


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


SIGNED_NAMES = {"main::{lambda(int)#1}::operator()": 1, "operator[]": 2, "libz.so.1+0x4970": 4,
                "[truncated]": 8, "Map::operator[]": 16, "operator*": 32, "rest": 37}


@pytest.mark.parametrize("kind", ["html", "svg"])
def test_a_name_matches_itself(browser, draw, kind):
    text = "".join(f"{name};x {weight}\n" for name, weight in SIGNED_NAMES.items())
    with browser.open(draw(text, to=kind)) as page:
        for pattern, share in {**SIGNED_NAMES, "::operator()": 1, "r.*t$|z": 41}.items():
            assert matched(page, pattern).split()[-1] == f"{share}.00%"


def test_callers_add_up_and_agree_with_the_inverted_view(browser, draw):
    text = "a;malloc 10\na;malloc;brk 20\nb;malloc;brk 30\nmalloc 15\n[truncated];malloc 5\nz 20\n"
    with browser.open(draw(text), "function=malloc") as page:
        assert read_table(page, "#callers") == [
            ["10 10.00%", "30 30.00%", "a"], ["0 0.00%", "30 30.00%", "b"],
            ["15 15.00%", "15 15.00%", "[no known caller]"], ["5 5.00%", "5 5.00%", "[truncated]"]]
        press(page, "3")
        whole = {"name": "malloc", "Total": ["80 samples", "80.00%"],
                 "Self": ["30 samples", "30.00%"]}
        by_a = {"name": "a", "Total": ["30 samples", "30.00%"], "Self": ["10 samples", "10.00%"]}
        assert [hover(page, 0.99, 1, hangs=True), hover(page, 0.4, 2, hangs=True)] == [whole, by_a]
        page.click("#start")
        assert [hover(page, 0.75, 1, hangs=True), hover(page, 0.75, 2, hangs=True)] == [whole, by_a]


def test_the_next_match_is_reached_wherever_it_is(browser, draw):
    with browser.open(draw(NEEDLES + "main;other;needle 900\n")) as page:
        page.mouse.click(*point_at(page, 0.5, 2))
        assert crumbs(page)[-1] == "huge"
        page.fill("#search", "needle")
        press(page, "Enter")
        assert (page.textContent("#tooltip .name"), crumbs(page)[-1]) == ("needle", "other")
        press(page, "n")
        assert page.inputValue("#search") == "needle" and crumbs(page)[-1].startswith("f")
        assert read_table(page, "#tooltip")[0] == ["Total", "1 sample", "<0.01%"]
        press(page, "N")
        assert crumbs(page)[-1] == "other"


def test_a_chart_tells_times_from_the_start_and_finds_the_earliest_match(browser, draw):
    text = perf_script([(0, 1, 5, "idle"), (1234.567, 2, 1, "hit"), (1234.5681, 2, 1, "rest"),
                        (1234.569, 1, 9, "hit")])
    with browser.open(draw(text, "--chart", "--time", "+1,"), "search=hit") as page:
        starts = []
        for _ in range(2):
            press(page, "n")
            starts += [row[1] for row in read_table(page, "#tooltip") if row[0] == "Starts at"]
        assert starts == ["1,234.567 s", "1,234.569 s"]
        page.fill("#range-to", "1234.569")
        press(page, "Enter")
        assert names(page, "#functions") == ["hit"] and "2 samples" in page.textContent("#totals")


def test_back_undoes_only_the_zoom(browser, draw):
    with browser.open(draw(CALLS)) as page:
        page.mouse.click(*point_at(page, 0.7, 2))
        press(page, "d", "2")
        matched(page, "lex")
        go_back(page)
        assert (crumbs(page), page.inputValue("#search")) == (["all"], "lex")
        assert {"theme=dark", "view=icicle"} < set(page.evaluate("location.hash")[1:].split("&"))


def test_the_keyboard_keeps_its_place_in_tables(browser, draw):
    def focused():
        return page.evaluate("document.activeElement.lastElementChild.textContent")

    with browser.open(draw("".join(f"main;f{i} {200 - i}\n" for i in range(100)))) as page:
        page.click("#functions bdi:text-is('f1')")
        press(page, "PageDown")
        place = focused()
        assert int(place[1:]) > 3
        press(page, "Enter", "Tab", "Shift+Tab")
        assert focused() == place == page.textContent("#selected-name")
        press(page, "End")
        assert focused() == "main"
        page.focus("#callers tr")
        press(page, "Enter", "ArrowDown")
        assert focused() == "[no known caller]"


def test_a_thread_that_lacks_the_event_gets_a_note(browser, draw):
    with browser.open(draw(PERF_SCRIPT)) as page:
        page.selectOption("#thread", "name:worker")
        page.selectOption("#event", "1")
        assert page.innerText("#empty") == "worker, 2 threads has no faults samples."
        assert page.inputValue("#thread") == "name:worker" and names(page, "#functions") == []
        page.focus("#thread")
        press(page, "2")
        assert page.evaluate("[document.activeElement.id, location.hash.includes('icicle')]") == [
            "thread", True]


def test_thousands_of_threads(browser, draw):
    text = perf_script([(tid / 1000, tid, 1, f"f{tid}") for tid in range(1, 4001)])
    with browser.open(draw(text)) as page:
        assert page.evaluate("document.getElementById('thread').length") < 10
        page.fill("#thread-filter", "3456")
        press(page, "Enter")
        assert names(page, "#functions") == ["f3456", "main"]


def test_long_names_show_what_differs(browser, draw):
    filler = "std::allocator<std::pair<int, long>>, " * 8
    long_names = [f"std::__sort<{filler}{a}, {filler}{b}, {filler}int>::run"
                  for a in ("Apple", "Pear") for b in ("Less", "More")]
    text = "".join(f"main;{name} 1\n" for name in long_names)
    expected = ["‹Apple Less›", "‹Apple More›", "‹Pear Less›", "‹Pear More›"]
    with browser.open(draw(text)) as page:
        assert names(page, "#functions")[:4] == [f"std::__sort<…>::run {e}" for e in expected]
        assert hover(page, 0.9, 2)["name"].endswith(expected[3])
    with browser.open(draw(text, "--width", 600, to="svg")) as page:
        page.hover("g[data-name='4']")
        assert page.textContent("#details").endswith(
            f"{expected[3]} (1 samples, 25.00%; self 1 samples)")
        assert box_of(page, "#details span")["right"] < 600
        page.evaluate("navigator.clipboard.writeText = (text) => { globalThis.copied = text }; 0")
        press(page, "c")
        assert page.evaluate("copied") == long_names[3]


def test_a_deep_svg_opens_at_its_root_with_its_controls(browser, draw):
    path = draw("main 999\nmain;" + "f;" * 200 + "leaf 1\n", "--title", "long " * 40,
                "--width", 600, to="svg")
    with browser.open(path) as page:
        for selector in "#search", "#footer", "g[data-depth='0']":
            assert 0 <= box_of(page, selector)["top"] < box_of(page, selector)["bottom"] <= 800
        matched(page, "leaf")
        page.evaluate("new Promise((done) => { onscroll = () => done(0); scrollTo(0, 0) })")
        assert 0 <= box_of(page, "#matched")["bottom"] <= box_of(page, "#title")["top"]


def test_only_functions_are_new_or_gone_and_headings_fit_a_phone(browser, tmp_path):
    (tmp_path / "before").write_text("a;moved 500\nb 500\n")
    (tmp_path / "after").write_text("a 900\nb;moved 900\n")
    run("diff", "before", "after", "-o", "d.html", "--title", "wide " * 20, cwd=tmp_path)
    with browser.open(tmp_path / "d.html", width=360) as page:
        assert hover(page, 0.9, 2)["Total"] == ["0", "900", "+900", "from 0"]
        assert not {"new", "gone"} & set(page.textContent("#functions").split())
        assert page.evaluate("""[...document.querySelectorAll("h1, th button")].every(
            (each) => each.scrollWidth <= each.clientWidth)""")


def test_cost_by_line_and_source(browser, tmp_path):
    source, program = build(tmp_path / "project")
    trace = record(program, tmp_path / "perf.data")
    costs = [["30 ns", "30 ns", str(STORE)], ["", "50 ns", str(CALL_OF_MIX)],
             ["20 ns", "20 ns", str(LAST_STORE)]]
    plain, with_source = tmp_path / "plain.html", tmp_path / "source.html"
    run("flame", trace, "-o", plain)
    run("flame", trace, "-o", with_source, "--source")
    assert "0x2222" not in plain.read_text() and "far from any" not in with_source.read_text()

    with browser.open(plain, "function=work") as page:
        assert [row[:3] for row in read_table(page, "#lines")[1:]] == costs
    with browser.open(with_source, "function=work") as page:
        assert [*costs[1], "\tmix();↳ mix"] in read_table(page, "#lines")
        page.click("#lines button")
        assert ["50 ns", "50 ns", str(MIX), "\tsink = 0x1111; /* <b>&</script> */"] in read_table(
            page, "#lines")
        page.evaluate("location.hash = 'function=work&range=0.002,1'")
        page.waitForSelector("#range-clear")
        assert [row[:3] for row in read_table(page, "#lines") if row[1:2] > [""]] == costs[2:]

    edit(source)
    assert "changed since" in run("flame", trace, "-o", with_source, "--source").stderr
    with browser.open(with_source, "function=work") as page:
        _, problem, *lines = read_table(page, "#lines")
        assert "changed since the build" in problem[0] and [row[:3] for row in lines] == costs


def shown_totals(page):
    """Weight and samples, of an event that is shown with all of its digits."""
    parts = page.textContent("#totals").split(" · ")[1:3]
    return [int(part.split()[0].replace(",", "")) for part in parts]


def totals_of_top(path, seconds):
    [table] = json_lines("top", "--json", "--time", "+" + seconds.replace(",", ",+"), path)
    return [table["total"], table["samples"]]


def range_in_url(page):
    return urllib.parse.parse_qs(page.evaluate("location.hash")[1:])["range"][0]


def test_a_dragged_range_has_the_totals_of_top(browser, tmp_path):
    chance = random.Random(1)
    samples = [(i / 1000, 1 + i % 2, chance.randint(1, 10**6), "early" if i < 500 else "late")
               for i in range(1000)]
    trace = tmp_path / "trace.txt"
    trace.write_text(perf_script(samples))
    run("flame", trace, "-o", tmp_path / "flame.html")
    with browser.open(tmp_path / "flame.html") as page:
        assert page.textContent("#binned") == ""
        page.mouse.move(*track_point(page, 0.9, 1))
        page.mouse.down()
        page.mouse.move(*track_point(page, 0.6, 2))
        page.mouse.up()
        seconds = range_in_url(page)
        assert [float(each) for each in seconds.split(",")] == pytest.approx([0.6, 0.9], abs=0.01)
        assert shown_totals(page) == totals_of_top(trace, seconds)
        assert names(page, "#functions") == ["late", "main"]
        assert hover(page, 0.01, 3)["name"] == "late"

        press(page, "ArrowLeft", "z")
        assert shown_totals(page) == totals_of_top(trace, range_in_url(page))
        page.reload()
        found = []
        for share in 0.3, 0.9:
            page.mouse.move(*track_point(page, share, 3))
            found.append(page.textContent("#tooltip .name"))
        assert found == ["early", "late"]
        page.click("#range-clear")
        assert shown_totals(page) == [sum(sample[2] for sample in samples), 1000]


def test_a_wait_is_drawn_for_its_whole_length(browser, tmp_path):
    """A thread runs for 200 ms, waits for 500, and runs for 300."""
    with_switches, switch, is_out = SAMPLE_ID_ALL | 1 << 26, 14, 1 << 13
    data = PerfData(Event(flags=with_switches), Event("context-switches", config=3))
    data.comm(10, "app", is_exec=True)
    for ms in [*range(10, 200, 10), *range(710, 1001, 10)]:
        if ms == 710:
            data.sample(10, user=[0x1000], event=1, time=10**9 + 200 * 10**6)
            data.with_trailer(switch, b"", is_out, 10, time=10**9 + 200 * 10**6 + 1)
            data.with_trailer(switch, b"", 0, 10, time=10**9 + 700 * 10**6)
        data.sample(10, user=[0x1000], period=10**7, time=10**9 + ms * 10**6)
    data.write(tmp_path / "perf.data")
    run("flame", cwd=tmp_path)
    with browser.open(tmp_path / "flame.html") as page:
        for event in "wall", "off-cpu", "cpu-clock":
            page.selectOption("#event", {"label": event})
            colours = [track_colour(page, share, 0) for share in (0.1, 0.25, 0.65, 0.85)]
            assert [blue > red for red, _, blue, _ in colours] == [False, True, True, False]
        page.mouse.move(*track_point(page, 0.5, 0))
        assert read_table(page, "#tooltip")[0][0] == "Waiting"
        page.selectOption("#event", {"label": "off-cpu"})
        page.mouse.move(*track_point(page, 0.3, 0))
        page.mouse.down()
        page.mouse.move(*track_point(page, 0.5, 0))
        page.mouse.up()
        start, end = (float(each) for each in range_in_url(page).split(","))
        assert page.textContent("#totals").startswith(f"off-cpu · {(end - start) * 1000:.0f} ms")


@pytest.fixture(scope="module")
def long_recording(tmp_path_factory):
    """Weights that are all different, so that their times do not fit a page as they are."""
    chance = random.Random(1)
    trace = tmp_path_factory.mktemp("long") / "trace.txt"
    trace.write_text("".join(
        f"app 1/1 {5 + i / 50:.6f}: {chance.getrandbits(34)} cycles: 10 f{i % 97} (/bin/app)\n"
        for i in range(560_000)))
    return trace


def test_a_long_recording_is_binned_and_its_totals_stay_exact(browser, long_recording, tmp_path):
    for name, options in ("with.html", []), ("without.html", ["--no-timeline"]):
        run("flame", long_recording, "-o", tmp_path / name, *options)
    text = (tmp_path / "with.html").read_text()
    assert len(text) - len((tmp_path / "without.html").read_text()) <= 5_000_000
    with browser.open(tmp_path / "with.html") as page:
        assert page.textContent("#binned").startswith("binned to ")
        page.fill("#range-from", "1000.1234567")
        press(page, "Enter")
        assert shown_totals(page) == totals_of_top(long_recording, range_in_url(page))
