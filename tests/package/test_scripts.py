"""The checks of the JavaScript reach every script, and fail on a fault in any of them."""

import re
import shutil
import sys
from pathlib import Path

import pytest

import bootstrap

ROOT = Path(__file__).parents[2]
DENO = Path(sys.executable).with_name("deno")
FOLDERS = sorted(
    {
        script.parent.relative_to(ROOT).as_posix()
        for package in bootstrap.PACKAGES
        for script in (ROOT / package).rglob("*.js")
    }
)
FAULTS = {
    "lint": "debugger;\n",
    "fmt": "console.log( 1 );\n",
    "check": 'console.log(document.body.hiden, "1".toFixed(1));\n',
}


@pytest.mark.slow
@pytest.mark.parametrize("check", FAULTS)
@pytest.mark.parametrize("folder", FOLDERS)
def test_a_planted_fault_fails_its_check(tmp_path, monkeypatch, capfd, folder, check):
    project = tmp_path / "project"
    for package in bootstrap.PACKAGES:
        (project / package).mkdir(parents=True)
    shutil.copy(ROOT / "deno.json", project)
    (project / folder).mkdir(parents=True)
    (project / folder / "planted.js").write_text(FAULTS[check])
    monkeypatch.setenv("DENO_DIR", str(tmp_path / "cache"))
    with pytest.raises(SystemExit, match=f"deno {check}"):
        bootstrap.check_scripts(DENO, project)
    assert f"{folder}/planted.js" in capfd.readouterr().err


def test_no_template_holds_code_that_the_checks_would_miss():
    pages = [page for package in bootstrap.PACKAGES for page in (ROOT / package).rglob("*.html")]
    assert pages
    for page in pages:
        text = page.read_text("utf-8")
        for attributes, body in re.findall(r"<script(.*?)>(.*?)</script>", text, re.DOTALL):
            is_data = 'type="application/' in attributes
            assert is_data or re.fullmatch(r'({{ inline_script\("\w+\.js"\) }})?', body), page
        assert not re.search(r"<[^>]*\son[a-z]+=", text), page
