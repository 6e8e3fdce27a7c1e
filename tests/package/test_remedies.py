"""Every remedy has the desk's own wording, and no message that it can meet names a flag."""

import ast
from functools import cache
from pathlib import Path

import pytest

from experiment.errors import Message, Remedy, TwigsnapError
from tests.booth.desk import COMMAND_OR_FLAG
from tests.studies import add, protocol_of
from twigsnap import cli
from twigsnap.message_log import LOG_VARIABLE, read_messages
from twigsnap.web import commands
from twigsnap.web.desk.app import create_desk
from twigsnap.web.remedies import WORDINGS, for_class, for_desk

ROOT = Path(__file__).parents[2]
# No page shows what these write.
FOR_THE_TERMINAL = ("twigsnap/cli.py", "twigsnap/commands/", "twigsnap/launcher.py")


@cache
def modules():
    paths = (
        path
        for package in ("twigsnap", "analysis", "experiment", "stimuli")
        for path in (ROOT / package).rglob("*.py")
    )
    return {path.relative_to(ROOT).as_posix(): ast.parse(path.read_bytes()) for path in paths}


def calls(tree, *names):
    nodes = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    return [node for node in nodes if getattr(node.func, "id", None) in names]


def test_the_table_words_every_action_in_the_source_and_no_other():
    actions = set()
    for name, tree in modules().items():
        for call in calls(tree, "Remedy") if name != "experiment/errors.py" else ():
            assert isinstance(call.args[0], ast.Constant), f"{name}:{call.lineno}"
            actions.add(call.args[0].value)
    assert actions == set(WORDINGS)


def test_every_wording_makes_a_working_button_or_a_sentence_with_no_flag(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    app, _ = create_desk(tmp_path)
    details = {"participant": "a&b", "session": 2, "visit": "post", "each_ear": True}
    for action, wording in WORDINGS.items():
        message = Message("any", "Problem.", Remedy(action, "Give --flag.", details))
        with app.test_request_context():
            shown = for_desk(message)
            bare = for_desk(Message("any", "Problem.", Remedy(action, "Give --flag.")))
        assert len(shown.offers) == (wording.button is not None)
        for offer in shown.offers:
            path = offer.url.partition("#")[0].partition("?")[0]
            app.url_map.bind("").match(path, "POST" if offer.busy else "GET")
        for worded in (shown, bare):
            assert worded.offers or worded.text != "Problem." or action == "command_line"
        said = [shown.text, bare.text, for_class(message).text, *(o.label for o in shown.offers)]
        assert not COMMAND_OR_FLAG.search(" ".join(said))


def test_a_child_s_error_and_warnings_arrive_whole(tmp_path):
    data = tmp_path / "data"
    add(data, "007", protocol_of("quick"))
    with pytest.raises(TwigsnapError) as caught:
        commands.run_command(["exclude", "007"], tmp_path)
    assert (caught.value.kind, caught.value.message.actions) == ("reason_needed", ["give_reason"])
    (data / "Warning: booth.lnk").write_bytes(b"L")
    warning, *_ = commands.run_command(["status", "--preset", "quick"], tmp_path)
    assert warning.facts["path"] == "data/Warning: booth.lnk"


def test_a_crash_is_logged_with_its_trace(tmp_path, monkeypatch):
    monkeypatch.setenv(LOG_VARIABLE, str(log := tmp_path / "log"))
    monkeypatch.setattr(cli, "app", lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        cli.main()
    error = read_messages(log).error
    assert (error.kind, "test_remedies.py" in for_desk(error).trace) == ("crash", True)
