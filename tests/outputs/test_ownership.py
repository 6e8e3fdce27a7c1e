"""No command overwrites or deletes what it did not write, and each replaces what it did."""

import os
import shutil
from pathlib import Path

import pytest

from analysis import analyze
from tests.outputs.support import POWER, run, snapshot
from tests.studies import add, protocol_of, refused


def refusal_of(command, name):
    """Return the error of a command that must name the file, and change nothing."""
    before = snapshot()
    code, stderr = run(command)
    assert (code, snapshot()) == (2, before)
    assert name in stderr
    return stderr.error


def assert_kept(command, reasons):
    error = refusal_of(command, Path(next(iter(reasons))).name)
    assert (error.kind, error.facts["files"]) == ("files_in_the_way", reasons)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("status --csv out/consent.csv", "consent.csv"),
        ("theory --out out/index.html", "index.html"),
        ("analyze counts.csv --out out", "participants.csv"),
        ("analyze counts.csv --out out", "figures/roc.svg"),
        ("demo --out out", "report.html"),
        (f"{POWER} --out out", "power.csv"),
        (f"{POWER} --out out", "power.pdf"),
        ("sounds --out out", "twigsnap-signal.wav"),
        ("init out", "texts.yaml"),
        ("init out", "data"),
        ("export data --format bids --out out", "README"),
    ],
)
def test_a_labs_own_file_is_left_alone_and_nothing_is_written(command, name):
    Path("out", name).parent.mkdir(parents=True)
    Path("out", name).write_text("the only copy")
    if command.startswith("export"):
        refusal_of(command, "out")
    elif command.startswith("init"):
        kind = "not_a_folder" if name == "data" else "already_exists"
        assert refusal_of(command, name).kind == kind
    else:
        assert_kept(command, {name: "not_listed"})


def test_status_replaces_its_table_until_the_lab_writes_in_it(study):
    payments = Path("payments.csv")
    payments.touch()
    assert run("status --csv payments.csv")[0] == 0
    add(study / "data", "008", protocol_of("quick"))
    assert run("status --csv payments.csv")[0] == 0
    written = payments.read_bytes()
    assert b"\n008," in written
    for edited in (
        written.replace(b"remarks", b"remarks,paid"),
        written.rstrip() + b"paid in cash\r\n",
    ):
        payments.write_bytes(edited)
        assert_kept("status --csv payments.csv", {"payments.csv": "changed"})
    payments.write_bytes(written.replace(b"\r\n", b"\n"))
    assert run("status --csv payments.csv")[0] == 0
    payments.chmod(0o444)
    assert_kept("status --csv payments.csv", {"payments.csv": "read_only"})


def test_a_damaged_session_stays_on_the_list_of_payments(study):
    add(study / "data", "008", protocol_of("quick")).manifest.write_text("{")
    assert run("status --csv payments.csv")[0] == 0
    assert "\n008,,,unread," in Path("payments.csv").read_text("utf-8")


def test_status_writes_nothing_into_a_session():
    error = refusal_of("status --csv data/sub-007/ses-01/owed.csv", "owed.csv")
    assert error.kind == "inside_session"


@pytest.mark.skipif(os.name == "nt", reason="Links need a privilege, and there are no modes.")
def test_a_link_a_private_file_and_a_device_stay_what_they_are(study):
    assert run("status --csv shared/payments.csv")[0] == 0
    Path("shared/payments.csv").chmod(0o600)
    Path("link.csv").symlink_to("shared/payments.csv")
    add(study / "data", "008", protocol_of("quick"))
    assert run("status --csv link.csv")[0] == 0
    assert "\n008," in Path("shared/payments.csv").read_text("utf-8")
    assert Path("shared/payments.csv").stat().st_mode & 0o777 == 0o600
    os.mkfifo("pipe")
    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    assert run("status --csv pipe")[0] == 0
    assert b"\n008," in os.read(reader, 10_000)
    os.close(reader)


@pytest.mark.slow
def test_methods_that_were_filled_in_are_neither_replaced_nor_removed():
    assert run("analyze data")[0] == 0
    Path("results/methods.txt").write_text("Approved by the ethics board.")
    with refused("files_in_the_way", files={"methods.txt": "changed"}):
        analyze("data").write("results")
    assert run("analyze counts.csv")[0] == 2
    assert Path("results/methods.txt").read_text() == "Approved by the ethics board."


@pytest.mark.slow
def test_commands_share_a_folder_and_keep_each_others_files():
    for command in ("status --csv owed.csv", "analyze data --out .", "analyze counts.csv --out ."):
        assert run(command)[0] == 0
    assert Path("owed.csv").exists()
    assert "Stimuli" not in Path("methods.txt").read_text("utf-8")
    assert_kept("theory --out report.html", {"report.html": "not_listed"})
    assert_kept("status --csv participants.csv", {"participants.csv": "not_listed"})


@pytest.mark.slow
def test_the_input_is_never_replaced_even_where_twigsnap_wrote_it():
    assert run("analyze counts.csv")[0] == 0
    again = "analyze results/conditions.csv --participant id --condition name"
    assert refusal_of(again, "conditions.csv").kind == "output_is_input"
    with refused("output_is_input", file="conditions.csv"):
        analyze("results/conditions.csv", participant="id", condition="name").write("results")
    assert run("sounds")[0] == 0
    Path("config.yaml").write_text("sounds: {signal: sounds/twigsnap-signal.wav}")
    assert refusal_of("sounds", "twigsnap-signal.wav").kind == "output_is_input"


def test_a_listing_cannot_reach_outside_its_folder():
    assert run("analyze data")[0] == 0
    Path("results/methods.txt").rename("methods.txt")
    listing = Path("results/.twigsnap-files")
    listing.write_text(listing.read_text().replace("methods.txt", "../methods.txt"))
    assert run("analyze counts.csv")[0] == 0
    assert Path("methods.txt").exists()


@pytest.mark.slow
@pytest.mark.parametrize("line", ["{name}\n", "\tanalyze\t{name}\n"])
def test_files_listed_without_digests_as_in_release_1_are_left_alone(line):
    """Release 1 listed bare names, and release 2 kept those lines with an empty digest."""
    names = ["report.html", "methods.txt", "figures/stale.svg"]
    Path("results/figures").mkdir(parents=True)
    for name in names:
        Path("results", name).write_text("Made with twigsnap 1.0")
    Path("results/.twigsnap-files").write_text("".join(line.format(name=name) for name in names))
    assert_kept("analyze data", {"report.html": "not_listed", "methods.txt": "not_listed"})
    for name in names[:2]:
        Path("results", name).unlink()
    assert run("analyze data")[0] == 0
    assert Path("results/figures/stale.svg").read_text() == "Made with twigsnap 1.0"


def test_sounds_that_are_no_longer_made_are_removed():
    assert run("sounds")[0] == 0
    assert Path("sounds/twigsnap-noise.wav").exists()
    assert run("sounds --preset tone")[0] == 0
    assert not Path("sounds/twigsnap-noise.wav").exists()


@pytest.mark.slow
def test_a_second_demo_keeps_its_sessions():
    assert run("demo")[0] == 0
    assert analyze("twigsnap-demo/simulated-data").to_dict()["group"]["n"] == 1
    before = snapshot()
    assert (run("demo")[0], snapshot()) == (0, before)


@pytest.mark.slow
def test_own_tables_in_the_input_folder_are_not_data(study):
    Path("same").mkdir()
    for name, row in (("ann", "44,4"), ("bob", "40,8")):
        Path("same", f"{name}.csv").write_text(Path("counts.csv").read_text().replace("44,4", row))
    assert run("analyze same --out same")[0] == 0
    first = Path("same/results.json").read_text()
    for command in (f"{POWER} --out same", "status --csv same/owed.csv"):
        assert run(command)[0] == 0
    add(study / "faint", "a", protocol_of("detection"))
    for name in ("levels", "staircases"):
        analyze("faint").to_frame(name).to_csv(f"same/faint-{name}.csv", sep=";")
    shutil.copy("same/conditions.csv", "same/conditions - Copy.csv")
    assert Path("same/group_tests.csv").exists()
    assert run("analyze same --out same")[0] == 0
    assert Path("same/results.json").read_text() == first


def test_data_under_the_name_of_a_result_is_still_read():
    assert run("analyze counts.csv")[0] == 0
    shutil.copy("counts.csv", "results/conditions.csv")
    assert analyze("results").to_frame()["id"].tolist() == ["conditions"]
