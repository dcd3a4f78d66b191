"""Reads flame graphs back: an SVG through an XML parser, the viewer through a browser."""

import xml.etree.ElementTree as ElementTree
from dataclasses import dataclass

SVG = "{http://www.w3.org/2000/svg}"
ROW_HEIGHT, TRACK_HEIGHT = 19, 18  # in the viewer

# (thread, ID, event, period, outermost, ..., innermost), one millisecond apart.
SAMPLES = [
    ("app", 10, "cycles", 100, "main", "parse"),
    ("worker", 11, "cycles", 300, "run", "hash"),
    ("app", 10, "cycles", 200, "main", "emit"),
    ("worker", 12, "cycles", 100, "run", "hash"),
    ("app", 10, "cycles", 300, "main", "parse"),
    ("app", 10, "faults", 1, "main", "parse"),
    ("app", 10, "faults", 3, "main", "emit"),
]
PERF_SCRIPT = "".join(
    f"{thread} 10/{tid} 5.{index:03}000: {period} {event}:\n"
    + "".join(f"\t    1000 {frame}+0x10 (/bin/app)\n" for frame in reversed(frames)) + "\n"
    for index, (thread, tid, event, period, *frames) in enumerate(SAMPLES))

# 3,000 of 1,000,000 samples match "needle", each in a frame that is far too thin to draw.
NEEDLES = "main;huge 997000\n" + "".join(f"main;f{i};needle;x;needle 1\n" for i in range(3000))

BEFORE = "p;a 10\np;b 10\np;gone 5\np;same 20\n"
AFTER = "p;a 30\np;b 4\np;fresh 6\np;same 20\n"

MARKUP_NAMES = ["</script><script>alert(1)</script>", "<!--<script>", "a<b>&]]>\"'",
                "<img src=x onerror=alert(1)>", "__proto__"]


def perf_script(samples, name="app"):
    """From (seconds, thread, period, function that main called)."""
    return "".join(f"{name} 1/{tid} {5 + seconds:.6f}: {period} cycles:\n"
                   f"\t1000 {function}+0x1 (/bin/app)\n\t2000 main+0x1 (/bin/app)\n\n"
                   for seconds, tid, period, function in samples)


@dataclass
class Box:
    name: str
    caption: str
    label: str
    kind: str
    fill: str
    depth: int
    x: float
    y: float
    width: float


def read_boxes(svg):
    """The frames of an SVG, outermost first, and each level from left to right."""
    boxes = []
    for group in ElementTree.fromstring(svg).find(f"{SVG}g[@id='frames']"):
        title, rect, text = group
        name, caption = title.text.rsplit(" (", 1)
        boxes.append(Box(name, caption[:-1], text.text or "", group.get("class").split()[0],
                         rect.get("fill"), int(group.get("data-depth")),
                         *(float(rect.get(key)) for key in ("x", "y", "width"))))
    return sorted(boxes, key=lambda box: (box.depth, box.x))


def read_notes(svg):
    """The text around the frames."""
    root = ElementTree.fromstring(svg)
    texts = root.findall(f"{SVG}text") + root.findall(f"{SVG}g[@id='legend']/{SVG}text")
    return [text.text for text in texts if text.text]


def point_at(page, share, depth, hangs=False):
    """The point of the viewer's window at that share of the graph's width, on that level."""
    left, top, width, height = page.evaluate("""(() => {
        const graph = document.getElementById("graph"), { x, y } = graph.getBoundingClientRect();
        return [x, y, graph.clientWidth, graph.clientHeight];
    })()""")
    from_root = (depth + 0.5) * ROW_HEIGHT
    return left + share * width, top + (from_root if hangs else height - from_root)


def read_table(page, selector):
    return page.evaluate(f"""[...document.querySelectorAll("{selector} tr:has(td)")]
        .map((row) => [...row.cells].map((cell) => cell.textContent))""")


def hover(page, *where, **options):
    """The name in the tooltip at a point of the graph, and its figures by their labels."""
    page.mouse.move(*point_at(page, *where, **options))
    if not page.isVisible("#tooltip"):
        return None
    figures = {label: values for label, *values in read_table(page, "#tooltip")}
    return {"name": page.textContent("#tooltip .name"), **figures}


def colour_at(page, *where, **options):
    """What the canvas holds at a point of the graph, as (red, green, blue, opacity)."""
    return _canvas_colour(page, "canvas", *point_at(page, *where, **options))


def _canvas_colour(page, canvas, x, y):
    return tuple(page.evaluate(f"""(() => {{
        const canvas = document.getElementById("{canvas}"), box = canvas.getBoundingClientRect();
        return [...canvas.getContext("2d").getImageData({x} - box.x, {y} - box.y, 1, 1).data];
    }})()"""))


def track_point(page, share, line):
    """The point at that share of the time axis, on that line of the timeline."""
    area = page.evaluate("document.getElementById('time-area').getBoundingClientRect().toJSON()")
    return round(area["x"] + share * area["width"]), round(area["y"] + line * TRACK_HEIGHT + 8)


def track_colour(page, *where):
    x, y = track_point(page, *where)
    return _canvas_colour(page, "tracks-canvas", x, y)
