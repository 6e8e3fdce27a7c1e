"""Every remedy has the desk's own wording, and no message that it can meet names a flag."""

import ast
from functools import cache
from itertools import chain
from math import inf
from pathlib import Path

import pytest

from experiment.booth.settings import BoothSettings
from experiment.errors import Message, Remedy, TwigsnapError
from tests.booth.desk import COMMAND_OR_FLAG
from tests.studies import add, protocol_of
from twigsnap import cli
from twigsnap.message_log import LOG_VARIABLE, read_messages
from twigsnap.web import commands
from twigsnap.web.desk import booth, setup
from twigsnap.web.desk.app import create_desk
from twigsnap.web.desk.settings_form import FormField
from twigsnap.web.remedies import WORDINGS, for_class, for_desk

ROOT = Path(__file__).parents[2]
# No page shows the messages of these modules, nor those about a flag that no page sets.
FOR_THE_TERMINAL = (
    "twigsnap/cli.py",
    "twigsnap/commands/",
    "analysis/power/",
    "experiment/simulation/",
)
ABOUT_A_FLAG = {"unknown_format", "conflicting_flags", "bad_where"}
# The page for other labs' tables teaches the command, and labels each field with its flag.
ABOUT_A_FLAG |= {"files_not_chosen"}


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


def texts_in(expression, tree, followed=()):
    """Yield an expression's literal texts, and those assigned to the variables that it names."""
    for node in ast.walk(expression):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value
        elif isinstance(node, ast.Name) and node.id not in followed:
            for value in values_of(node, tree):
                yield from texts_in(value, tree, (*followed, node.id))


def values_of(variable, tree):
    """Yield what is assigned to it: in its own function, or at the top of the module."""
    for first_line, last_line, value in assignments(tree).get(variable.id, ()):
        if first_line <= variable.lineno <= last_line:
            yield value


@cache
def assignments(tree):
    by_name = {}
    functions = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))
    scopes = [(tree.body, 0, inf), *((ast.walk(f), f.lineno, f.end_lineno) for f in functions)]
    for nodes, first_line, last_line in scopes:
        for node in nodes:
            if isinstance(node, ast.Assign | ast.AugAssign) and not calls(node, "Remedy"):
                for target in getattr(node, "targets", None) or [node.target]:
                    if isinstance(target, ast.Name):
                        by_name.setdefault(target.id, []).append(
                            (first_line, last_line, node.value)
                        )
    return by_name


def problems_in(tree):
    """Yield the kind, the text and the line of each message or error that is made."""
    for node in ast.walk(tree):
        maker = getattr(node.func, "id", "") if isinstance(node, ast.Call) else ""
        if (maker == "Message" or maker.endswith("Error")) and node.args:
            # Some subclasses take no kind, so that their problem comes first.
            arguments = (argument for argument in node.args[:2] if not calls(argument, "Remedy"))
            texts = [" ".join(texts_in(argument, tree)) for argument in arguments]
            yield next(iter(texts), ""), " ".join(texts), node.lineno


def test_the_table_words_every_action_in_the_source_and_no_other():
    actions = set()
    for name, tree in modules().items():
        for call in calls(tree, "Remedy") if name != "experiment/errors.py" else ():
            named = list(texts_in(call.args[0], tree))
            assert named, f"{name}:{call.lineno} does not spell out its action"
            actions.update(named)
    assert actions == set(WORDINGS)


def test_no_problem_that_a_page_can_meet_names_a_flag_or_a_command():
    offenders, problems = [], 0
    for name, tree in modules().items():
        for kind, problem, line in (
            problems_in(tree) if not name.startswith(FOR_THE_TERMINAL) else ()
        ):
            problems += 1
            if kind not in ABOUT_A_FLAG and COMMAND_OR_FLAG.search(problem):
                offenders.append(f"{name}:{line} {kind}")
    assert problems > 200
    assert not offenders, "\n".join(offenders)


def test_the_search_sees_a_flag_through_a_variable_but_not_in_a_remedy():
    source = """
def refuse(x):
    advice = "Bad."
    advice += f" Give --data {x}."
    raise SoundError("first", f"No. {advice}")
Message("second", "Bad.", Remedy("resume", "Add --resume."))
"""
    flagged = {
        kind: bool(COMMAND_OR_FLAG.search(text)) for kind, text, _ in problems_in(ast.parse(source))
    }
    assert flagged == {"first": True, "second": False}


@pytest.mark.parametrize("preset", ["default", "detection"])
def test_no_setting_s_help_names_a_flag_or_a_command(preset):
    protocol = protocol_of(preset)
    fields = [
        FormField.of(protocol, name, label)
        for labels in setup._common_settings(protocol).values()
        for name, label in labels.items()
    ]
    fields += chain.from_iterable(booth._fields(BoothSettings()).values())
    assert [field.name for field in fields if COMMAND_OR_FLAG.search(field.about)] == []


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
        said = [
            shown.text,
            bare.text,
            for_class(message).text,
            *(offer.label for offer in shown.offers),
        ]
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
