"""Servers of the tests' own, on loopback."""

import asyncio
import re
from contextlib import closing, contextmanager
from html import unescape
from unittest.mock import patch

import httpx

from station.web.app import make_app
from station.web.serving import BenchServer
from tests.clocks import PATIENCE_S


class Line:
    """It stands between a server and its browsers, and makes each answer late."""

    def __init__(self, delay_s=0.05):
        self.delay_s, self.pattern, self.held = delay_s, None, []
        self.streams = 0

    @contextmanager
    def holding(self, pattern):
        """The station does what these requests ask, but its answers wait until the block ends."""
        self.pattern, self.held = pattern, []
        try:
            yield self.held
        finally:
            self.pattern = None

    def around(self, app):
        async def late(scope, receive, send):
            async def send_late(message):
                if message["type"] == "http.response.start" and not scope["path"].startswith("/static"):
                    asked = f"{scope['method']} {scope['path']}"
                    await asyncio.sleep(self.delay_s)
                    if self.pattern and re.search(self.pattern, asked):
                        self.held.append(asked)
                    while self.pattern and re.search(self.pattern, asked):
                        await asyncio.sleep(0.01)
                await send(message)

            is_stream = scope.get("path") == "/events"
            self.streams += is_stream
            try:
                await app(scope, receive, send_late)
            finally:
                self.streams -= is_stream

        return late


@contextmanager
def serving(records, line=None, port=0, **options):
    with patch("station.web.serving.make_app", lambda *made: (line or Line(0)).around(make_app(*made))):
        server = BenchServer(records, port, **options)
    server.start()
    with closing(server):
        yield server


def client_of(server, key=True, **options):
    """With `key`, it has opened the printed address, as a browser would."""
    client = httpx.Client(
        base_url=server.gate.origins[0], trust_env=False, timeout=PATIENCE_S, **{"verify": False} | options
    )
    if key:
        client.get(server.gate.address.replace("/?", "/sign-in?")).raise_for_status()
    return client


def send_picture(client, content, name="image.png", retakes=None, lot="L1"):
    """As the page does it: a new picture is announced first."""
    source = retakes or client.post(f"/lots/{lot}/pictures", json=[name]).json()[0]
    return client.put(
        f"/lots/{lot}/pictures", params={"source": source, "retake": bool(retakes)}, content=content
    )


def submit(client, path, files=None, **typed):
    """Send a form as a browser with no script would, and give the page at which that ends."""
    html = {"headers": {"accept": "text/html"}, "follow_redirects": True}
    page = client.post(path, data=typed, files=files, **html)
    while page.is_success and page.url.path.startswith("/jobs/"):
        page = client.get(page.url, **html)
    return page


def text_of(page):
    return " ".join(unescape(re.sub("<[^>]*>", " ", page.text)).split())
