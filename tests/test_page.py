"""The page, in real browsers."""

import datetime as dt
import os
import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import sync_playwright
from selenium import webdriver

from dtels.app.api import Summarizer, load_topics, save
from dtels.data_modules.schema import Article, Node

from .test_input import FLOOD
from .tiny import day


@pytest.fixture(scope="module")
def browser():
    executable = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not executable and not os.environ.get("CI"):
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=["--disable-background-networking"])


@pytest.fixture
def visit(browser, tmp_path):
    def open_page(timelines, width=1000, **options):
        save(timelines, tmp_path / "page.html")
        page = browser.new_page(viewport={"width": width, "height": 800}, offline=True, **options)
        page.requests = []
        page.on("request", lambda request: page.requests.append(request.url))
        page.goto((tmp_path / "page.html").as_uri())
        return page

    return open_page


def test_article_text_stays_text_in_the_page_and_in_a_notebook(visit, hostile):
    page = visit(hostile)
    for _ in ("the page", "the fragment"):
        assert page.locator("script, img, b, [onclick], [onerror]").count() == 0
        assert [link.get_attribute("href")[:18] for link in page.locator("figure a").all()] == ["https://a.example/"]
        assert all(node.summary in page.inner_text("body") for node in hostile[0].nodes)
        page.set_content(hostile[0]._repr_html_())


def test_the_page_works_offline_and_by_keyboard(visit, timelines):
    page = visit(timelines)
    assert len(page.requests) == 1
    assert page.locator("section li > p:visible").all_inner_texts() == [node.summary for node in timelines[0].nodes]
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert (page.locator("li:visible").count(), dotted(page), page.locator("blockquote:visible").count()) == (10, 10, 0)
    for key in ("Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    first = timelines[1].nodes[0]
    assert page.locator("figure:visible").count() == len(first.sources)
    assert page.locator("blockquote:visible").first.inner_text() == "7月8日，澜溪县发布暴雨红色预警。"


def test_the_axis_shows_the_volume_of_coverage(visit, timelines):
    page = visit(timelines[1:])
    first, last = timelines[1].nodes[0].date, timelines[1].nodes[-1].date
    volumes = [int(bar.get_attribute("title").split()[0]) for bar in page.locator(".bars i").all()]
    assert sum(volumes) == sum(first <= article.date <= last for article in FLOOD.articles)
    places = [dot.bounding_box()["x"] for dot in page.locator(".dots a:visible").all()]
    assert places == sorted(places)
    assert places[-1] - places[0] > 700


def test_the_page_fits_a_phone_and_prints_its_sources(visit, timelines, hostile):
    assert visit(hostile, width=320).evaluate("document.documentElement.scrollWidth") == 320
    page = visit(timelines, width=320)
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    page.emulate_media(media="print")
    assert page.locator("nav:visible").count() == 0
    assert page.locator("h2:visible").all_inner_texts() == ["简略 · 5 个事件"]
    assert page.locator("li:visible:has(blockquote:visible)").count() == 5


def dotted(page):
    """How many nodes the visible dots stand for."""
    return sum(int(dot or 1) for dot in page.locator(".dots a:visible").all_inner_texts())


def with_nodes(timeline, dates, sources=()):
    return replace(timeline, nodes=tuple(Node(date, f"第{n}件事", sources) for n, date in enumerate(dates)))


def test_a_coarse_node_opens_into_the_events_that_it_covers(visit, timelines):
    page, covered = visit(timelines), [event.summary for node in timelines[0].nodes for event in node.covers]
    assert covered
    assert not any(line in page.inner_text("section:visible") for line in covered)
    for summary in page.locator(".covers summary:visible").all():
        summary.click()
    assert all(line in page.inner_text("section:visible") for line in covered)


def test_every_source_can_be_reached_and_is_printed_with_the_count(visit, timelines):
    articles = tuple(Article(day(1), f"报道{n}", "", str(n), outlet="澜溪日报") for n in range(25))
    many = with_nodes(timelines[0], [day(1)], tuple(article.id for article in articles))
    page = visit([replace(many, topic=replace(many.topic, articles=articles))])
    page.emulate_media(media="print")
    assert page.inner_text("summary") == "来源 25 篇"
    assert page.locator("figcaption:visible", has_text="澜溪日报").count() == 25
    page.emulate_media(media="screen")
    page.click("summary")
    assert page.locator("figcaption:visible").count() == 25


def test_a_page_of_several_topics_lists_and_names_them(visit, sample):
    topics = load_topics(sample / "train")
    page = visit([timeline for topic in topics for timeline in Summarizer().timelines(topic, [5, 10])])
    assert page.title().startswith(topics[0].title)
    page.click(f"header a:text('{topics[2].title}')")
    assert page.inner_text("article:target h1") == topics[2].title
    assert page.locator("section:visible").count() == len(topics)


def test_the_address_keeps_the_granularity_and_the_line(visit, timelines):
    page = visit(timelines)
    page.click("nav a:visible >> nth=1")
    page.click(".dots a:visible >> nth=-1")
    page.reload()
    assert page.locator("li:visible").count() == 10
    assert timelines[1].nodes[-1].summary in page.inner_text("li:target:visible")
    page.click("nav a:visible >> nth=0")
    assert page.locator("li:visible").count() == 5


def test_dots_on_a_phone_can_be_counted_and_tapped_and_a_stray_date_stretches_no_axis(visit, timelines):
    crowded = with_nodes(timelines[0], [dt.date(2001, 1, 1), *(day(1 + n // 2) for n in range(29))])
    page = visit([crowded], width=320)
    boxes = [dot.bounding_box() for dot in page.locator(".dots a:visible").all()]
    assert (dotted(page), len(boxes)) == (30, 12)
    assert all(min(box["width"], box["height"]) >= 24 for box in boxes)
    assert page.locator(".ends time").all_inner_texts() == ["2024-03-01", "2024-03-15"]


def test_the_chosen_granularity_stands_out_in_forced_colours(visit, timelines):
    links = visit(timelines, forced_colors="active").locator("nav a:visible").all()
    assert len({link.evaluate("link => getComputedStyle(link).backgroundColor") for link in links}) == 2


def test_a_browser_without_has_shows_every_timeline(visit, timelines):
    page = visit(timelines)
    page.set_content(page.content().replace(":has(", ":unknown("))
    assert page.locator("li:visible").count() == 15


def firefox():
    (options := webdriver.FirefoxOptions()).add_argument("-headless")
    return webdriver.Firefox(options, webdriver.FirefoxService(shutil.which("geckodriver")))


def webkit():
    return webdriver.WebKitGTK(
        webdriver.WebKitGTKOptions(), webdriver.WebKitGTKService(shutil.which("WebKitWebDriver"))
    )


@pytest.mark.slow
@pytest.mark.parametrize(("driver", "start"), [("geckodriver", firefox), ("WebKitWebDriver", webkit)])
def test_other_browsers_switch_and_print(timelines, tmp_path, driver, start):
    if not shutil.which(driver) or (start is webkit and not os.environ.get("DISPLAY")):
        pytest.skip(f"needs {driver}, and WebKit a display")
    save(timelines, path := tmp_path / "page.html")
    with start() as browser:

        def shown(selector):
            script = "return [...document.querySelectorAll(arguments[0])].filter(part => part.checkVisibility())"
            return browser.execute_script(script, selector)

        browser.get(path.as_uri())
        assert len(shown("section li")) == 5
        shown("nav a")[1].click()
        browser.refresh()
        assert (len(shown("section li")), len(shown("figure"))) == (10, 0)
        # WebDriver cannot switch a page to print, so the page is given its own rules for that.
        browser.execute_script("for (const rule of document.styleSheets[0].cssRules) "
            "if (rule.media?.mediaText == 'print') rule.media.mediaText = 'all'")  # fmt: skip
        assert (len(shown("nav")), len(shown("figure"))) == (0, sum(len(node.sources) for node in timelines[1].nodes))
