"""Other labs' files on Windows' Python, whose libraries and command line differ."""

import json
import shutil

import pytest

from tests.booth.virtual import finish
from tests.tables.support import FILES, counts
from tests.windows import wine


def results_in(booth):
    return json.loads((booth.folder / "results/results.json").read_text("utf-8"))


@pytest.mark.parametrize(
    "name", ["book.xls", "book.ods", "labelled.sav", "tibble.rds", "vectors.mat"]
)
def test_each_kind_of_file(booth, name):
    shutil.copy(FILES / "saved" / name, booth.folder / f"Zoë's {name}")
    finish(booth.twigsnap("analyze", f"Zoë's {name}"), limit_s=300)
    assert counts(results_in(booth)) == [[1, 1, 0, 1], [1, 0, 1, 1]]


def test_a_printed_command_with_a_wildcard_runs_in_cmd(booth):
    shutil.copy(FILES / "many-stimulus-values.csv", booth.folder / "go no-go.csv")
    message = finish(booth.twigsnap("analyze", "*.csv", "--no="), exit_code=2, limit_s=300)
    command = next(line.strip() for line in message.splitlines() if line.startswith("  twigsnap"))
    blanks = "--signal SIGNAL_VALUE --noise NOISE_VALUE"
    assert command == f'twigsnap analyze "go no-go.csv" --no= {blanks}'
    command = command.replace(blanks, '--signal x --noise "*" --where "stimulus!=unused"')
    program = wine.windows_path(wine.SCRIPTS / "twigsnap.exe")
    (booth.folder / "pasted.bat").write_text(f'"{program}"{command.removeprefix("twigsnap")}\r\n')
    finish(booth.converse("wine", "cmd", "/c", "pasted.bat"), limit_s=300)
    assert counts(results_in(booth)) == [[15, 5, 4, 16]]
