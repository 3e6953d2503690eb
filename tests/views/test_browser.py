import http.client
import http.server
import threading
from urllib.parse import urlsplit

import msgspec
import numpy as np
import pytest
import soundfile
from selenium.webdriver import ActionChains

from emostream import Dashboard, Publisher, export
from tests.support import of_type, recognise, wait_for

HOSTILE = "<img src=x onerror=document.title=1>&amp;#?.wav"


def text(browser, selector="body"):
    return browser.execute_script("return document.querySelector(arguments[0]).innerText", selector)


def assert_clean(browser):
    assert browser.find_elements("css selector", "img[src=x]") == []
    assert browser.get_log("browser") == []


@pytest.fixture
def page(browser, address):
    """The dashboard, open in the browser, and a publisher that it has joined."""
    with Publisher(address, wait_for_subscriber=True) as publisher, Dashboard(address, 0) as board:
        browser.get_log("browser")
        browser.get(board.url)
        wait_for(lambda: "waiting for a stream" in text(browser))
        yield publisher, board
        browser.get("about:blank")


def test_the_dashboard_draws_a_stream_on_a_phone_and_says_when_it_is_stale(browser, page, speech):
    publisher, board = page
    browser.set_window_size(360, 740)
    events = recognise([speech], stream="mic")
    for event in events[:-1]:
        publisher.send(event)
    last = of_type(events, "utterance")[-1]
    wait_for(lambda: f"{last.emotion}\t{last.confidence:.0%}" in text(browser, "#utterances"))
    traces = browser.execute_script("return document.getElementById('timeline').data")
    assert (len(traces), len(traces[0]["x"])) == (8, 30)
    assert np.sum([trace["y"] for trace in traces], axis=0).max() == pytest.approx(1)
    assert browser.find_elements("css selector", "#plane .point")
    root = "document.documentElement"
    assert browser.execute_script(f"return {root}.scrollWidth <= {root}.clientWidth")
    loaded = browser.execute_script("return performance.getEntriesByType('resource')")
    assert all(entry["name"].startswith(board.url) for entry in loaded)
    wait_for(lambda: "stale" in text(browser, "#state"))
    assert_clean(browser)


def test_many_streams_make_a_grid_whose_names_and_labels_stay_text(
    browser, page, speech, hostile_model
):
    for name in "first", HOSTILE:
        for event in recognise([speech], stream=name, model=hostile_model):
            page[0].send(event)
    wait_for(lambda: HOSTILE in text(browser, "#grid"))
    browser.find_elements("css selector", "#grid button")[1].click()
    wait_for(lambda: text(browser, "#name") == HOSTILE and "<img" in text(browser, "#utterances"))
    assert_clean(browser)


def test_the_page_reconnects_and_an_hour_leaves_it_as_small_as_a_minute(
    browser, page, address, speech
):
    (publisher, board), estimate = page, recognise([speech])[60]
    board.close()
    wait_for(lambda: "reconnecting" in text(browser, "#state"))
    with Dashboard(address, urlsplit(board.url).port):
        wait_for(lambda: publisher.send(estimate) and text(browser, "#state") == "live")
        for seq in range(18_001):
            publisher.send(msgspec.structs.replace(estimate, seq=seq, t=seq / 5))
        times = "return document.getElementById('timeline').data[0].x"
        wait_for(lambda: browser.execute_script(times)[-1] == 3600)
        assert len(browser.execute_script(times)) == 300


def test_another_site_cannot_read_the_stream(browser, page):
    url, read = page[1].url, "fetch(arguments[0]).then(r => r.status, () => 0).then(arguments[1])"
    assert browser.execute_async_script(read, f"{url}events") == 200
    with http.server.ThreadingHTTPServer(
        ("127.0.0.1", 0), http.server.BaseHTTPRequestHandler
    ) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        browser.get(f"http://other.test:{site.server_port}/")
        assert browser.execute_async_script(read, f"{url}events") == 0
        browser.get("about:blank")
        site.shutdown()
    for headers in {"Host": f"other.test:{urlsplit(url).port}"}, {"Origin": "http://other.test"}:
        connection = http.client.HTTPConnection(urlsplit(url).netloc)
        connection.request("GET", "/events", headers=headers)
        assert connection.getresponse().status == 403
        connection.close()


def test_demo_serves_the_dashboard(browser, start, address):
    process = start("demo", "--dashboard", "--port", 0, "--publish", address)
    browser.get(process.stderr.readline().split()[-1].decode())
    wait_for(lambda: (text(browser, "#name"), text(browser, "#state")) == ("demo", "live"))
    process.terminate()
    assert (process.communicate(timeout=30)[1], process.returncode) == (b"", 0)
    browser.get("about:blank")


@pytest.mark.parametrize(("seconds", "start", "scheme"), [(20, 4, "data:"), (200, 0, "file:")])
def test_a_click_on_the_reports_timeline_plays_that_moment(
    browser, tmp_path, demo_speech, hostile_model, seconds, start, scheme
):
    soundfile.write(tmp_path / HOSTILE, np.resize(demo_speech, seconds * 16_000), 16_000)
    export(tmp_path / HOSTILE, output=tmp_path / "a.html", start=start, model=hostile_model)
    browser.get_log("browser")
    browser.set_window_size(1000, 800)
    browser.get((tmp_path / "a.html").as_uri())
    audio = browser.find_element("tag name", "audio")
    wait_for(lambda: audio.get_property("readyState"))
    ActionChains(browser).click(browser.find_element("class name", "timeline")).perform()
    played = "const p = arguments[0].played; return p.length && p.start(0)"
    moment = wait_for(lambda: browser.execute_script(played, audio))
    assert moment == pytest.approx((seconds - start) / 2, rel=0.01)
    assert audio.get_property("currentSrc").startswith(scheme)
    assert text(browser, "h1").endswith(HOSTILE)
    assert_clean(browser)
