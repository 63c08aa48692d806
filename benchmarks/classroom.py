"""A hundred visitors on loopback, each previewing and applying a move every five seconds during a search.

So many browsers would measure the browsers, so each visitor speaks Streamlit's websocket protocol instead.
"""

import asyncio
import json
import random
import statistics
import time

import psutil
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.asyncio.client import connect

from benchmarks.report import markdown_table, publish
from tests.browser.driver import serving

VISITORS = 100
PERIOD = 5.0
ROUNDS = 12
FINISHED = ForwardMsg.FINISHED_SUCCESSFULLY, ForwardMsg.FINISHED_FRAGMENT_RUN_SUCCESSFULLY


class Visitor:
    def __init__(self, socket):
        self.socket = socket
        self.page = ""
        self.widgets = {}
        self.cached = {}
        self.fragments = {}
        self.errors = self.serial = 0
        self.words = ""

    async def run(self, key=None, **value):
        """Set one widget, as a browser would, and give the seconds until the page is complete."""
        message = BackMsg()
        message.rerun_script.page_name = self.page
        message.rerun_script.cached_message_hashes.extend(self.cached)
        if key:
            message.rerun_script.widget_states.widgets.append(WidgetState(id=self.widgets[key].id, **value))
            message.rerun_script.fragment_id = self.fragments[key]
        start = time.perf_counter()
        await self.socket.send(message.SerializeToString())
        self.words = ""
        while True:
            reply = ForwardMsg.FromString(await asyncio.wait_for(self.socket.recv(), 60))
            if reply.metadata.cacheable:
                self.cached[reply.hash] = reply
            self._note(self.cached.get(reply.ref_hash, reply).delta)
            if reply.HasField("script_finished") and reply.script_finished in FINISHED:
                return time.perf_counter() - start

    def _note(self, delta):
        if kind := (element := delta.new_element).WhichOneof("type"):
            widget = getattr(element, kind)
            self.words += widget.body if kind == "html" else ""
            self.errors += kind == "exception" or (kind == "alert" and widget.format == widget.ERROR)
            if getattr(widget, "id", ""):
                key = widget.id.split("-", 2)[-1].partition("--")[0]
                self.widgets[key], self.fragments[key] = widget, delta.fragment_id

    @property
    def holder(self):
        return json.loads(self.widgets["tab"].json)["holder"]

    async def press(self, name):
        """One of the app's own buttons, as tab.js sends it."""
        self.serial += 1
        outbox = {self.holder: {"page": [{"target": name, "vis": True, "serial": self.serial}]}}
        wait = await self.run("live", json_value=json.dumps({"outbox": outbox}))
        self.errors += (name == "apply") != ("taken: " in self.words)
        return wait

    async def pick(self, key, option):
        await self.run(key, string_value=next(o for o in self.widgets[key].options if option in o))


def opening(url):
    return connect(
        url.replace("http", "ws", 1) + "/_stcore/stream", subprotocols=["streamlit"], max_size=None
    )


async def student(url, number, ready):
    rng = random.Random(number)
    async with opening(url) as socket:
        me = Visitor(socket)
        await me.run()
        await me.pick("data-picker", "Rochdale")
        await ready.wait()
        waits, due = [], time.perf_counter() + rng.uniform(0, PERIOD)
        for _ in range(ROUNDS):
            await asyncio.sleep(due - time.perf_counter())
            waits.append(await me.press(f"move-{rng.randrange(6)}"))
            await asyncio.sleep(1)
            waits.append(await me.press("apply"))
            due += PERIOD
        return waits, me.errors


async def lesson(url, server):
    ready = asyncio.Barrier(VISITORS + 1)
    students = asyncio.gather(*(student(url, number, ready) for number in range(VISITORS)))
    async with opening(url) as socket:
        lecturer = Visitor(socket)
        await start_search(lecturer)
        await ready.wait()
        peak, searching, samples = 0, 0, 0
        while not students.done():
            await lecturer.run()  # the live plot
            workers = server.children(recursive=True)
            peak = max(peak, sum(process.memory_info().rss for process in (server, *workers)))
            searching, samples = searching + bool(workers), samples + 1
            await asyncio.sleep(0.5)
    results = students.result()
    errors = lecturer.errors + sum(count for _, count in results)
    return [wait for waits, _ in results for wait in waits], errors, peak, searching / samples


async def start_search(lecturer):
    """SSS on Alarm, with more steps than it can take before the lesson ends."""
    lecturer.page = "search"
    await lecturer.run()
    await lecturer.pick("data-picker", "Alarm")
    await lecturer.pick("search-method", "SSS")
    await lecturer.run("search-iterations", double_value=10**8)
    await lecturer.run("search-go", trigger_value=True)


def main():
    with serving() as (url, process):
        waits, errors, peak, searching = asyncio.run(lesson(url, psutil.Process(process.pid)))
    rows = [
        ["Clicks answered", f"{len(waits):,}"],
        ["Median wait", f"{statistics.median(waits) * 1000:.0f} ms"],
        ["95th percentile", f"{statistics.quantiles(waits, n=20)[-1] * 1000:.0f} ms"],
        ["Errors", errors],
        ["Peak memory, server and workers", f"{peak / 2**20:,.0f} MB"],
        ["Share of the time with the search running", f"{searching:.0%}"],
    ]
    publish("classroom", markdown_table(["What", "Measured"], rows))


if __name__ == "__main__":
    main()
