import time
from functools import partial

import psutil
from streamlit.testing.v1 import AppTest

from egviz.ui import jobs
from egviz.ui.jobs import Job, Jobs, Queue
from tests.searches.toys import counting, polite, refusing, stuck


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_jobs_queue_in_order_and_a_stop_keeps_what_was_found():
    queue, last = Queue(1), []
    first = Job(polite, queue=queue, on_end=last.append)
    second, third = Job(stuck, queue=queue), Job(partial(counting, 3), queue=queue)
    until(lambda: first.latest)
    assert [(job.state, job.ahead) for job in (first, second, third)] == [
        ("running", None),
        ("queued", 0),
        ("queued", 1),
    ]
    second.stop()
    assert second.wait(60) and (second.state, second.events, third.ahead) == ("stopped", [], 0)
    first.stop()
    assert third.wait(60) and first.wait(60)
    assert (first.state, first.events, last) == ("stopped", ["begun", "kept"], ["kept"])
    assert (third.state, third.events) == ("done", ["1", 0, 1, 2])


def test_a_long_job_that_ignores_stop_is_ended_when_another_waits(monkeypatch):
    queue = Queue(1)
    first = Job(stuck, queue=queue)
    until(lambda: first.latest)
    monkeypatch.setattr(jobs, "TURN_SECONDS", 0)
    second = Job(refusing, queue=queue)
    assert first.wait(60) and second.wait(60)
    assert first.state == "stopped" and "others were waiting" in first.message
    assert not psutil.pid_exists(first.latest)
    assert (second.state, second.message, second.events) == ("failed", "No such thing.", [1])


def test_a_dead_worker_is_reported_and_a_stale_job_is_dropped():
    mine = Jobs()
    job = mine.start("work", stuck, tag=1)
    until(lambda: job.latest)
    psutil.Process(job.latest).kill()
    assert job.wait(60) and job.state == "failed" and "ended unexpectedly" in job.message
    assert mine.current("work", 1) is job and job.events
    job = mine.start("work", stuck, tag=1)
    assert mine.current("work", 2) is None and job.wait(60) and job.state == "stopped"


def test_a_waiting_visitor_sees_their_place_and_can_leave_the_queue():
    def page(job):
        from egviz.ui.job_panel import watch

        watch(job)

    full = Queue(1)
    running = Job(stuck, queue=full)
    first, second = Job(stuck, queue=full), Job(stuck, queue=full)
    app = AppTest.from_function(page, args=(second,), default_timeout=60).run()
    assert "1 other ahead of you" in app.get("progress")[0].proto.text
    app.button[0].click().run()
    assert second.wait(60) and full.waiting == [first]
    for job in (first, running):
        job.cancel()
        assert job.wait(60)
