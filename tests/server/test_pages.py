"""The pages in a real browser."""

import csv
import shutil
from urllib.parse import quote

import pytest
from playwright.sync_api import expect, sync_playwright

import kg
from kg.demo import SAMPLE
from support import samples
from support.processes import serving, toxkg

HOSTILE = '<script>document.title="owned"</script><img src=x onerror=alert(1)> women ' + "w" * 200
PAGES = [
    "/",
    "/audit",
    "/missed-targets",
    "/needs-context",
    "/post/odd/~3Cb~3E",
    "/post/ccc/1",
    "/term/woman",
    "/concepts?q=wom",
    "/editor?query=" + quote('SELECT * { ?post dcterms:identifier "<b>" ; sioc:content ?text }'),
    "/dataset",
    "/vocabulary",
]
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    with (folder / "odd.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["id", "text", "targets"], ["<b>", HOSTILE, "none"]])
    (folder / "ccc.csv").write_text(samples.CCC)
    return kg.build_graph([SAMPLE, folder / "odd.csv", folder / "ccc.csv"], folder / "graph")


@pytest.fixture(scope="module")
def site(graph):
    with serving(graph.path) as server:
        yield server.url


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on the path")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def page(browser, site):
    """A narrow window, which must load nothing from elsewhere and run no stray script."""
    strays = []
    with browser.new_context(base_url=site, viewport={"width": 360, "height": 740}) as context:
        page = context.new_page()
        page.on("request", lambda r: r.url.startswith((site, "file:")) or strays.append(r.url))
        page.on("pageerror", lambda error: strays.append(error))
        page.on("dialog", lambda dialog: (strays.append(dialog.message), dialog.dismiss()))
        yield page
    assert strays == []


def is_blurred(element):
    return "blur" in element.evaluate("node => getComputedStyle(node).filter")


@pytest.mark.parametrize("path", PAGES)
def test_each_page_fits_a_narrow_window_and_keeps_text_as_text(page, path):
    assert page.goto(path).status == 200
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.locator("main script, main img, main b").count() == 0


def test_the_overview(page, graph):
    page.goto("/")
    expect(page.locator(".findings li")).to_have_text(graph.findings())
    assert page.locator("figure svg").count() == 4
    best = graph.query("representative-concepts").filter(group="gender").row(0, named=True)
    expect(page.locator(".heat .lead").first).to_have_text(f"{best['frequency']:.0%}")


def test_the_audit(page, graph):
    page.goto("/audit")
    first = graph.query("flagged-posts").row(0, named=True)
    expect(page.locator(".audit td").nth(2)).to_have_text(str(first["flagged"]))
    expect(page.get_by_text("This needs a reviewed sample")).to_be_visible()


def test_a_queue_by_keyboard(page, graph):
    page.goto("/missed-targets")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")  # Skips the header.
    page.keyboard.press("Tab")
    page.keyboard.type("disa")
    for _ in range(3):
        page.keyboard.press("Tab")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    best = graph.query("missed-targets", groups="disability", limit=1).row(0, named=True)
    first = page.locator(".queue li").first
    expect(first.locator(".text")).to_have_text(best["text"])
    assert set(page.locator(".tag").all_inner_texts()) == {"disability"}

    assert is_blurred(first.locator(".text"))
    first.get_by_label("Show text").press("Space")
    assert not is_blurred(first.locator(".text"))
    assert is_blurred(page.locator(".queue .text").nth(1))


def test_filters_and_paging_of_the_other_queue(page, graph):
    page.goto("/needs-context?q=THE&parent=on")
    page.get_by_role("link", name="Next").click()
    rows = graph.query("needs-context").drop_nulls("parent").to_dicts()
    expected = [row["id"] for row in rows if "the" in row["text"].lower()][25]
    expect(page.locator(".queue li strong").first).to_have_text(f"Post {expected}")


def test_a_post_explains_its_links(page):
    page.goto("/post/odd/~3Cb~3E")
    page.get_by_label("Show all text").check()
    assert page.locator(".subject").text_content() == HOSTILE
    expect(page.locator("mark")).to_have_text("women")
    expect(page.get_by_text("An adult whose gender is female.")).to_be_visible()
    expect(page.get_by_text("because it covers woman")).to_be_visible()
    page.get_by_role("link", name="woman").first.click()
    expect(page.locator("h1")).to_have_text("woman")
    assert not is_blurred(page.locator(".text").first)  # The choice lasts.


def test_a_slur_is_blurred_even_as_a_name(page):
    page.goto("/term/homophobic_slur")
    assert is_blurred(page.locator("dd .veiled").first)


def test_the_editor(page):
    page.goto("/editor")
    page.get_by_label("Start from").select_option("summary")
    page.get_by_role("button", name="Load").click()
    expect(page.locator("#query")).to_contain_text("The size of the graph")
    page.locator("#query").press("Control+Enter")
    expect(page.locator("#result td").first).to_have_text("295")
    page.goto(page.get_by_role("link", name="A link to this query").get_attribute("href"))
    expect(page.locator("#result td").first).to_have_text("295")

    for query, shown in [
        ("SELECT * {\n?s ?p }", "not valid SPARQL at line 2"),
        ("SELECT * { ?s ?p ?o }", "Only the first 200 rows"),
    ]:
        page.locator("#query").fill(query)
        page.get_by_role("button", name="Run").click()
        expect(page.locator("#result")).to_contain_text(shown)


def test_the_report_is_one_file(page, graph, tmp_path):
    toxkg("report", graph.path, "-o", tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator(".findings li")).to_have_text(graph.findings())
    assert page.locator(".queue li").count() > 50
    assert page.locator(".audit").count() > 1
    assert page.locator("script, main img, a:not([href^='#'])").count() == 0
    hostile = page.get_by_text("onerror=alert").first
    assert is_blurred(hostile)
    page.get_by_label("Show all text").check()
    assert not is_blurred(hostile)
