"""A class of simulated students at once, on the loopback: lost trials, waits and memory.

Run from the repository's root, on Linux: python -m benchmarks.classroom [--students 200] [--flood]
They all join within ten seconds, and sit the whole preset at a person's pace. The projector shows
the results throughout. They share the server's cores.
"""

import argparse
import multiprocessing
import socket
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from urllib.parse import urlsplit

import numpy as np
import psutil

from analysis.progress.roster import Roster
from tests.classroom.lesson import Classroom, Client, Student

TARGET_MS = 200


class PacedStudent(Student):
    def sit_in_real_time(self, late_s: float) -> list[float]:
        """Returns the time from each trial's answer to the next step, in ms."""
        time.sleep(late_s)
        self.join()
        waits_ms, loops = [], set()
        while "id" in (step := self.step):
            if (loop := step["background"]) and loop["name"] not in loops:
                loops.add(loop["name"])
                assert self.request("GET", f"background/{loop['name']}").status == 200
            answer = self.answer(step)
            spent_s = (step["feedback"] or {}).get("seconds", 0) + answer.get("rt_s", 3)
            time.sleep(spent_s + step.get("sound", {}).get("after_s", 0))
            sent_s = time.perf_counter()
            self.go_on(answer)
            if step["kind"] == "trial":
                waits_ms.append(1000 * (time.perf_counter() - sent_s))
        ended_s = time.perf_counter()
        while 'data-kind="waiting"' in self.text("results"):
            time.sleep(3)
        self.results_after_s = time.perf_counter() - ended_s
        return waits_ms


def flood(address: str, sent: "multiprocessing.sharedctypes.Synchronized[int]") -> None:
    """From another loopback address: requests without pause, joins, and connections left open."""
    student, target = Student(address, "127.0.0.9").join(), urlsplit(address)

    def hammer(place: int) -> None:
        flooder, held = Student(address, "127.0.0.9"), []
        while True:
            with suppress(OSError):
                if place == 0:
                    held.append(
                        socket.create_connection((target.hostname, target.port), 5, flooder.source)
                    )
                    del held[:-600]
                    continue
                flooder.cookie = (
                    student.cookie if place % 2 else f"twigsnap_student={sent.value:032x}"
                )
                flooder.post(claims=True)
                sent.value += 1

    for place in range(32):
        threading.Thread(target=hammer, args=(place,), daemon=True).start()
    time.sleep(1800)


def watch(classroom: Classroom, peaks_mb: dict[str, float], done: threading.Event) -> None:
    server, projector = psutil.Process(classroom.process.pid), Client(classroom.teacher)
    classroom.order(is_revealed="yes")
    while not done.wait(1.5):
        projector.text()
        for name, processes in (("server", [server]), ("analysis", server.children())):
            now_mb = sum(process.memory_info().rss for process in processes) / 1e6
            peaks_mb[name] = max(now_mb, peaks_mb.get(name, 0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=200)
    parser.add_argument("--preset", default="class")
    parser.add_argument("--flood", action="store_true", help="add a client that misbehaves")
    args = parser.parse_args()
    peaks_mb, done = dict[str, float](), threading.Event()
    with (
        tempfile.TemporaryDirectory() as folder,
        Classroom(folder, "--preset", args.preset) as room,
    ):
        empty_mb = psutil.Process(room.process.pid).memory_info().rss / 1e6
        sent = multiprocessing.Value("q", 0)
        flooder = multiprocessing.Process(target=flood, args=(room.students, sent), daemon=True)
        if args.flood:
            flooder.start()
        threading.Thread(target=watch, args=(room, peaks_mb, done), daemon=True).start()
        students = [PacedStudent(room.students, seed=seed) for seed in range(args.students)]
        lateness_s, began_s = np.linspace(0, 10, args.students), time.perf_counter()
        with ThreadPoolExecutor(args.students) as pool:
            waits_ms = np.concatenate(
                [*pool.map(PacedStudent.sit_in_real_time, students, lateness_s)]
            )
        minutes = (time.perf_counter() - began_s) / 60
        done.set()
        if args.flood:
            flooder.terminate()
        unlike = sum(not student.agrees_with(room.trials(student.name)) for student in students)
        roster = Roster.read(room.data)
        finished = sum(entry.session.is_finished for entry in roster.entries)
        asked_s = time.perf_counter()
        assert Client(room.teacher).request("POST", "report").status == 303
        report_s = time.perf_counter() - asked_s
    median_ms, high_ms = np.quantile(waits_ms, [0.5, 0.99])
    print(
        f"{args.students} students, {len(waits_ms)} trials, {minutes:.1f} min. Finished: {finished}"
        f". Logs unlike their answers: {unlike}. Unreadable: {len(roster.unread)}.\n"
        f"Next trial: median {median_ms:.0f} ms, 99% within {high_ms:.0f}, longest "
        f"{waits_ms.max():.0f}; {np.mean(waits_ms <= TARGET_MS):.2%} within {TARGET_MS} ms.\n"
        f"Memory: server {empty_mb:.0f} MB empty and {peaks_mb['server']:.0f} at most; analysis "
        f"{peaks_mb['analysis']:.0f}.\nOwn results within "
        f"{max(student.results_after_s for student in students):.0f} s. "
        f"Full report: {report_s:.0f} s."
    )
    if args.flood:
        print(f"The flood made {sent.value / minutes / 60:.0f} requests a second.")


if __name__ == "__main__":
    main()
