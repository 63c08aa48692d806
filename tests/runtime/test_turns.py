import threading

from egviz.runtime.turns import Turns


def waiting(turns, order):
    def work():
        with turns.taken():
            order.append("second")

    (thread := threading.Thread(target=work)).start()
    return thread


def test_work_waits_for_the_work_before():
    with (turns := Turns(60)).taken():
        (thread := waiting(turns, order := [])).join(0.05)
        order.append("first")
    thread.join()
    assert order == ["first", "second"]


def test_slow_work_holds_up_no_other():
    with (turns := Turns(0.01)).taken():
        waiting(turns, order := []).join(60)
        assert order == ["second"]
