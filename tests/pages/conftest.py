import pytest

from analysis import analyze
from analysis.report.listeners import MAX_UNPACKED
from analysis.report.theory import write_theory
from tests.browser import chromium
from tests.studies import add, protocol_of, simulate
from tests.tables.support import simulated


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture(scope="session")
def report(tmp_path_factory):
    """Six simulated listeners and one who is excluded: the page, and its results.json."""
    root = tmp_path_factory.mktemp("report")
    simulate(root / "data", protocol_of(), 6)
    add(root / "data", "sim-reversed", protocol_of(), behaviour="reversed")
    study = analyze(root / "data")
    study.write(root / "out")
    return root / "out" / "report.html", study.to_dict()


@pytest.fixture(scope="session")
def crowd(tmp_path_factory):
    """The report of enough listeners for their figures to be packed. IDs run from 51 to 110."""
    out = tmp_path_factory.mktemp("crowd")
    assert MAX_UNPACKED < 60
    table = simulated(60)[["participant", "stimulus", "response"]]
    analyze(table.assign(participant=table.participant + 40)).write(out)
    return out / "report.html"


@pytest.fixture(scope="session")
def theory(tmp_path_factory):
    path = tmp_path_factory.mktemp("theory") / "theory.html"
    write_theory(path)
    return path
