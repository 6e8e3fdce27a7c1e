import pytest

from tests.booth.virtual import finish
from tests.windows import wine


@pytest.fixture(scope="session")
def demo_output(tmp_path_factory):
    """Installs by the README's first command."""
    wine.fetch_python()
    wine.copy_project()
    with wine.WindowsBooth(tmp_path_factory.mktemp("install")) as booth:
        wine.supply_random_bytes()
        script = wine.windows_path(wine.PROJECT / "bootstrap.py")
        process = booth.python(script, "demo", python=wine.PYTHON / "python.exe")
        output = finish(process, limit_s=2400)
    wine.skip_serial_ports()
    return output


@pytest.fixture
def booth(tmp_path, demo_output):
    with wine.WindowsBooth(tmp_path) as opened:
        yield opened
