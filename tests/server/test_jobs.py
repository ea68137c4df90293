import threading
import time

from denota.io.progress import progress
from denota.server.limits import Jobs


def test_a_job_shows_its_own_bar_while_it_lasts():
    jobs, turn = Jobs(), threading.Barrier(2, timeout=30)

    def pause():
        turn.wait()
        turn.wait()

    def work(job):
        job.stage = "Working"
        with progress("Counting", "things", 10) as bar:
            time.sleep(bar.mininterval * 2)
            bar.update(4)
            pause()
        pause()

    key, seen = jobs.start(work).id, []
    for _ in range(2):
        turn.wait()
        list(progress("Another request's work", "things", items=range(3)))
        status = jobs.status(key)
        seen.append((status.stage, status.done, status.total))
        turn.wait()
    assert seen == [("Counting", 4, 10), ("Working", None, None)]
