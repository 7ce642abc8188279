"""The site and JupyterLab, in real browsers. Each test skips if its browser or driver is not on the PATH."""

import json
import os
import runpy
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from threading import Thread
from urllib.parse import quote

import nbformat
import psutil
import pytest
from nbformat.v4 import new_code_cell, new_notebook
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

from gcsa_lite.resources import NOTEBOOKS

pytestmark = pytest.mark.slow

# Whatever sticks out of the window, and lies in nothing that can be scrolled.
CUT_OFF = """
const scrolls = e =>
    e && e != document.body && (/auto|scroll/.test(getComputedStyle(e).overflowX) || scrolls(e.parentElement));
const sticksOut = e => e.getBoundingClientRect().right > innerWidth + 1 && !scrolls(e.parentElement);
const isClipped = e => e.scrollWidth > e.clientWidth + 1 && !scrolls(e);
return [...document.querySelectorAll("article :is(pre, img, table, math, p)")]
    .filter(e => sticksOut(e) || (e.tagName == "PRE" && isClipped(e))).map(e => e.outerHTML.slice(0, 80));
"""
LOAD = """
const [width, src, done] = arguments;
Object.assign(document.querySelector("iframe"), {width, onload: () => done(), src});
"""


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"{names[0]} is not installed")


@contextmanager
def browser(name):
    if name == "firefox":
        options, driver = webdriver.FirefoxOptions(), webdriver.FirefoxService(program("geckodriver"))
        options.binary_location = program("firefox", "firefox-esr")
        options.add_argument("-headless")
        opened = webdriver.Firefox(options, driver)
    else:
        options, driver = webdriver.ChromeOptions(), webdriver.ChromeService(program("chromedriver"))
        options.binary_location = program("chromium", "chromium-browser")
        as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
        for argument in ["--headless", "--disable-background-networking", "--disable-component-update", *as_root]:
            options.add_argument(argument)
        opened = webdriver.Chrome(options, driver)
    with opened:
        opened.set_window_size(1400, 1000)
        yield opened


@pytest.fixture(scope="module")
def site(built_site, tmp_path_factory):
    folder = shutil.copytree(built_site, tmp_path_factory.mktemp("site") / "out")
    # Neither browser makes a window as narrow as a phone, so a frame does.
    (folder / "frame.html").write_text("<iframe height=800 frameborder=0></iframe>")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as http:
        Thread(target=http.serve_forever, daemon=True).start()
        yield folder, f"http://127.0.0.1:{http.server_port}"
        http.shutdown()


@pytest.mark.parametrize("name", ["chromium", "firefox"])
def test_every_page_fits_a_phone_and_a_laptop_and_search_works_from_a_file(site, name):
    folder, address = site
    pages = ["index.html", *(f"{path.stem}.html" for path in sorted(NOTEBOOKS.glob("*.ipynb")))]
    with browser(name) as window:
        window.get(f"{address}/frame.html")
        for width in (390, 1280):
            for page, following in zip(pages, [*pages[1:], None], strict=True):
                window.execute_async_script(LOAD, width, page)
                window.switch_to.frame(0)
                assert window.execute_script("return innerWidth") == width
                assert window.execute_script(CUT_OFF) == [], (page, width)
                assert not window.find_elements(By.CSS_SELECTOR, "details[open], article img:not([alt^=Figure])")
                link = window.find_element(By.CSS_SELECTOR, "a.next-page").get_attribute("href")
                assert not following or link.endswith(following)
                window.switch_to.default_content()
        window.get(f"{(folder / 'search.html').as_uri()}?q=dropout")
        wait = WebDriverWait(window, 30)
        wait.until(lambda _: window.find_elements(By.CSS_SELECTOR, ".search a[href^='08_']"))[0].click()
        wait.until(lambda _: window.execute_script(IS_AT_THE_WORD))


IS_AT_THE_WORD = """
const top = document.querySelector("article .highlighted")?.getBoundingClientRect().top;
return scrollY > innerHeight && 0 < top && top < innerHeight;
"""


@pytest.mark.parametrize("name", ["chromium", "firefox"])
@pytest.mark.parametrize("edition", ["", "zh"])
def test_the_home_page_runs_the_network_from_a_file_and_by_keyboard(site, name, edition):
    tool = runpy.run_path(str(NOTEBOOKS.parent / "tools" / "make_demo.py"))
    data = json.loads(tool["DEMO"].read_bytes())
    with browser(name) as window:
        window.get((site[0] / edition / "index.html").as_uri())

        def flagged():
            return [word.text for word in window.find_elements(By.CSS_SELECTOR, "#demo .flagged")]

        assert "傻瓜" in flagged() and "发酸" not in flagged()
        window.find_element(By.CSS_SELECTOR, "[data-list='spoilt food'] button").send_keys(Keys.ENTER)
        assert "发酸" in flagged() and "傻瓜" not in flagged()
        window.find_elements(By.CSS_SELECTOR, "#demo input")[-1].send_keys(Keys.TAB)
        assert window.find_element(By.CSS_SELECTOR, "#demo .why").text.count("%") == 5
        first = window.switch_to.active_element
        first.send_keys(Keys.ARROW_RIGHT)
        assert (first.text, window.switch_to.active_element.text) == ("那个", "傻瓜")
        forms = [entry["form"] for entry in data["entries"]]
        for listed in (*([form] for form in forms), forms[:5], forms[::7], forms):
            ours = window.execute_script("return judge(arguments[0]).flat().map(word => word.logit)", listed)
            assert ours == pytest.approx(tool["logits"](data, listed).tolist(), abs=1e-3)


# Equations that must be scrolled, and tables whose headings do not stand over their figures.
WIDE_EQUATIONS = """
return [...document.querySelectorAll(".equation")]
    .filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.textContent);
"""
COLUMN_ENDS = """
const box = cell => { const text = new Range(); text.selectNodeContents(cell); return text.getBoundingClientRect(); };
const table = document.querySelector("table.dataframe");
return [table.tHead.rows[0], table.tBodies[0].rows[0]]
    .map(row => [...row.cells].slice(1).map(cell => [box(cell).left, box(cell).right]));
"""


@pytest.mark.parametrize("name", ["chromium", "firefox"])
@pytest.mark.parametrize("edition", ["", "zh/"])
def test_a_chinese_search_a_table_and_the_equations_work_on_a_phone(site, name, edition):
    _, address = site
    with browser(name) as window:
        window.get(f"{address}/frame.html")

        def load(page):
            window.switch_to.default_content()
            window.execute_async_script(LOAD, 390, edition + page)
            window.switch_to.frame(0)

        load("index.html")
        assert window.execute_script("return document.querySelector('.found').getBoundingClientRect().bottom") < 800
        for word, chapter in (("模型", "07_"), ("图卷积网络", "06_"), ("赌", "01_")):
            load(f"search.html?q={quote(word)}")
            result = f".search a[href^='{chapter}']"
            WebDriverWait(window, 30).until(lambda _, result=result: window.find_elements(By.CSS_SELECTOR, result))
            assert not window.find_elements(By.CSS_SELECTOR, ".search .context")
        load("12_reproduction.html")
        headings, figures = window.execute_script(COLUMN_ENDS)
        assert [right for _, right in headings] == pytest.approx([right for _, right in figures], abs=1)
        assert all(following[0] - cell[1] > 8 for row in (headings, figures) for cell, following in pairwise(row))
        for path in NOTEBOOKS.glob("*.ipynb"):
            load(f"{path.stem}.html")
            assert window.execute_script(WIDE_EQUATIONS) == [], path.name
        window.execute_script("document.querySelector('article a > img').click()")
        WebDriverWait(window, 10).until(lambda _: window.execute_script("return location.href.endsWith('.png')"))


LOOP = """from gcsa_lite.course.checks import check

def answer(x):
    while True:
        print("again", x)

check(answer, (1, 2))"""


def test_the_lab_opens_on_its_start_page_knows_gcsa_and_survives_a_printing_loop(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    cells = [new_code_cell("!gcsa --help"), new_code_cell(LOOP)]
    nbformat.write(new_notebook(cells=cells, metadata=kernel), tmp_path / "loop.ipynb")
    options = ["--no-browser", "--allow-root", f"--port={port}", "--IdentityProvider.token=test"]
    command = [sys.executable, "-m", "gcsa_lite", "lab", "--out", tmp_path, *options]
    (tmp_path / "random.py").write_text("raise SystemExit('a student wrote this')")
    (stale := tmp_path / ".jupyter" / "kernels" / "python3").mkdir(parents=True)
    (stale / "kernel.json").write_text('{"argv": ["/removed/python"], "display_name": "Old", "language": "python"}')
    environment = os.environ | {"PATH": os.defpath, "JUPYTER_DATA_DIR": str(tmp_path / ".jupyter")}
    server = subprocess.Popen(command, env=environment, cwd=tmp_path, stderr=subprocess.PIPE, text=True)
    try:
        assert any("is running at" in line for line in server.stderr)
        Thread(target=server.stderr.read, daemon=True).start()
        with browser("chromium") as window:

            def shown(text):
                WebDriverWait(window, 90).until(lambda _: text in window.find_element(By.TAG_NAME, "body").text)

            window.get(f"http://127.0.0.1:{port}/?token=test")
            shown("your own copy of the course")
            assert "Nbgrader" not in window.find_element(By.ID, "jp-MainMenu").text
            for page, link, section in (
                ("model-card.md", "the benchmark", "The benchmark"),
                ("zh/teaching.md", "Colab", "Colab 或 Kaggle"),
                ("zh/teaching.md", "修改练习", "使用自己的笔记本"),
            ):
                window.get(f"http://127.0.0.1:{port}/lab/tree/docs/{page}?reset")
                shown(link)
                window.execute_script("arguments[0].click()", window.find_element(By.LINK_TEXT, link))
                shown(section)
                heading = window.find_element(By.XPATH, f"//h2[starts-with(., '{section}')]")
                WebDriverWait(window, 10).until(lambda _, heading=heading: 0 < heading.rect["y"] < 700)
            window.get(f"http://127.0.0.1:{port}/lab/tree/loop.ipynb?reset")
            shown("def answer")
            shown("Idle")
            for cell, outcome in (("gcsa --help", "Usage: gcsa"), ("def answer", "printing far too much")):
                window.find_element(By.XPATH, f"//div[contains(@class, 'cm-line')][contains(., '{cell}')]").click()
                window.switch_to.active_element.send_keys(Keys.SHIFT, Keys.ENTER)
                shown(outcome)
            assert window.find_element(By.TAG_NAME, "body").text.count("again 1") == 10
    finally:
        for process in [*psutil.Process(server.pid).children(recursive=True), server]:
            process.kill()
