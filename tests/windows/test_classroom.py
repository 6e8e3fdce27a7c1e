"""The classroom on Windows' Python, with simulated students."""

import re

from tests.booth.virtual import wait_for
from tests.classroom.lesson import Client, Student


def open_classroom(booth):
    process = booth.twigsnap("classroom", "--config", "config.yaml", "--data", "Zoë's class")

    def link(name):
        return wait_for(lambda: re.match(f"{name}: (\\S+)", process.stdout.readline()), name)[1]

    return link("Students"), link("Teacher")


def test_a_class_outlives_its_server_and_gets_its_results_and_report(booth):
    booth.configure("class", trials={"scored_per_block": 24})
    links = open_classroom(booth)
    students = [Student(links[0], seed=seed).join().to_trial(9) for seed in range(3)]
    for process in booth.processes("classroom --config"):
        process.kill()
    assert open_classroom(booth) == links
    assert [len(student.join().sit().answered) for student in students] == [72] * 3
    wait_for(lambda: "from 3 students" in students[0].text("results"), "the results", 300)
    teacher = Client(links[1])
    assert teacher.request("POST", "report").status == 303
    assert "3 listeners in the sample" in teacher.text("report/report.html")
