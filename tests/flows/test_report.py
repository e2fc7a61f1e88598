import subprocess
from html.parser import HTMLParser
from pathlib import Path

from markdown_it import MarkdownIt
from PIL import Image

from support.agent import python, store_root
from support.needs import need_program

HOSTILE = "</pre><script>alert(1)</script> ``` <img src=x onerror=y> [a](http://b) @everyone &amp;"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.sources, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def pages(reply):
    markdown = MarkdownIt().render(Path(reply["markdown_path"]).read_text())
    return Page(Path(reply["path"]).read_text()), Page(markdown)


def test_a_report_tells_the_run(agent, shop):
    git = [need_program("git"), "-c", "user.name=t", "-c", "user.email=t@example.com"]
    for words in (["init", "-b", "trunk"], ["add", "."], ["commit", "-m", "Start"]):
        subprocess.run([*git, *words], cwd=shop, check=True, capture_output=True)
    (shop / "quote.py").write_text((shop / "quote.py").read_text() + "\n")
    run = agent("run_flow", path="coupon.flow.yaml", variables={"COUPON": "HALF"})["run"]
    agent.ok("verify", program="echo", args=["later"])
    reply = agent.ok("report", id=run)
    assert reply["verdict"] == "failed" and agent.ok("report")["verdict"] == "passed"
    for page in pages(reply):
        timeline = page.text.partition("Timeline")[2]
        assert "A coupon lowers the total" in page.text
        assert "on trunk, with uncommitted changes" in page.text
        order = ["listening on port", "100 NONE", '"coupon": "NONE"', "$COUPON", "HALF was ignored"]
        assert sorted(order, key=timeline.index) == order


def test_app_text_stays_text_and_a_crash_is_briefed(agent):
    code = f"import os; print({HOSTILE!r}, flush=True); print('```'); os.abort()"
    agent.fails("verification_failed", "verify", **python(code), goal=HOSTILE, ready="never")
    for page in pages(agent.ok("report")):
        assert not page.tags & {"script", "img", "a"}
        assert page.text.count(HOSTILE) >= 2 and "SIGABRT" in page.text.partition("Crash")[2]


def test_a_diff_image_is_in_the_page_and_beside_the_markdown(agent, project, flow):
    for name, colour in (("a.png", "white"), ("b.png", "black")):
        Image.new("RGB", (40, 80), colour).save(project / name)
    unlimited = {"operation": "visual_diff", "baseline": "a.png", "path": "b.png"}
    assert agent("run", steps=[unlimited], settle_s=0)["verdict"] == "inconclusive"
    name = flow("steps:\n- visual_diff: {baseline: a.png, path: b.png, max_percent: 1}")
    agent.fails("verification_failed", "run_flow", path=name)
    (source,) = Page(Path(agent.ok("report", path="out/r.html")["path"]).read_text()).sources
    assert source.startswith("data:image/png;base64,")
    agent.ok("report", path="out/r.md")
    (link,) = Page(MarkdownIt().render((project / "out/r.md").read_text())).sources
    assert Image.open(project / "out" / link).size == (40, 80)
    for name in ("out/r.md", "out/r.html"):
        agent.ok("report", path=name)
        (project / name).write_text("# Mine")
        agent.fails("denied", "report", path=name)
        assert (project / name).read_text() == "# Mine"


def test_no_such_run(agent):
    agent.fails("not_found", "report")
    agent.fails("invalid_input", "report", id="../x")
    run = agent.ok("verify", **python("print('up')"))["run"]
    agent.fails("invalid_input", "report", path="main.swift")
    record = store_root() / "runs" / run / "run.json"
    record.write_text(record.read_text().replace('"format": 1', '"format": 2'))
    agent.fails("unsupported", "report")
    agent.ok("prune", older_than_days=0, confirm=True)
    agent.fails("not_found", "report", id=run)
