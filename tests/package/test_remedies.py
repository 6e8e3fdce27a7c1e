"""Every remedy has the desk's own wording, and no message that it can meet names a flag."""

import ast
import shutil
from functools import cache
from itertools import chain
from math import inf
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from bs4 import BeautifulSoup

from experiment.booth import holds
from experiment.booth.settings import BoothSettings
from experiment.errors import Message, Remedy, TwigsnapError
from experiment.protocol.loading import load_materials
from tests.booth.desk import COMMAND_OR_FLAG
from tests.studies import BRIEF, add, disguise_as_real, kinds, protocol_of, stop_after
from twigsnap import cli
from twigsnap.message_log import LOG_VARIABLE, log_message, read_messages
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


@pytest.fixture
def shown(tmp_path, monkeypatch):
    """Return a function that gives one of the desk's pages, parsed, in a study at `tmp_path`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(holds, "user_cache_path", lambda *_, **__: tmp_path / "cache")
    (tmp_path / "data").mkdir()
    client = create_desk(tmp_path)[0].test_client()
    return lambda path: BeautifulSoup(client.get(path).text, "html.parser")


def test_a_session_is_offered_for_resuming_only_where_its_id_leads_to_it(shown):
    """Resuming 007 here would add to this booth's 007, who is somebody else than booth b's."""
    asks = protocol_of(trials=BRIEF, debrief=[{"name": "how", "type": "text", "question": "How?"}])
    for seed, data in enumerate((Path("data"), Path("data/b"))):
        stop_after(disguise_as_real(add(data, "007", asks, seed=seed)), 9 + seed)
        events = disguise_as_real(add(data, "008", asks, seed=seed)).events
        lines = events.read_text().splitlines(keepends=True)
        events.write_text("".join(line for line in lines if '"how"' not in line))
    shutil.copytree("data/sub-007", "data/a-backup/sub-007")
    rows = shown("/run").select("table.list tr")
    resumable = [row.td.text.split()[0] for row in rows if "007" in row.th.text and row.button]
    assert (len(rows), resumable) == (4, ["9"])
    (button,) = shown("/people").select("#roster button")
    assert button.find_parent("tr").select_one(".tag").text == "data"
    assert urlsplit(button["formaction"]).query == "participant=008&session=1"


def test_a_visit_s_name_stays_text_in_a_remedy_s_button_and_leads_to_that_visit(shown):
    visit = 'b<i>{session}</i> "a"&session#%2'
    Path("config.yaml").write_text(f"visits: [pre, '{visit}']\ntrials: {BRIEF}")
    disguise_as_real(add(Path("data"), "007", load_materials().protocol))
    offer = shown("/run/offer?id=007&visit=pre")
    exclude, choose = offer.select("[data-kind=visit_already_sat] a")
    assert (visit in choose.text, offer.i) == (True, None)
    assert parse_qs(urlsplit(choose["href"]).query) == {"participant": ["007"], "visit": [visit]}
    page = shown(choose["href"])
    assert page.select_one("[name=id]")["value"] == "007"
    assert page.select_one("[name=visit] [selected]")["value"] == visit
    assert shown(exclude["href"]).select_one("[name=whom] [selected]")["value"] == "007/1"


def test_a_log_that_is_lost_or_torn_stops_neither_the_command_nor_its_reader(tmp_path, monkeypatch):
    monkeypatch.setenv(LOG_VARIABLE, str(log := tmp_path / "cache/log"))
    log_message("warning", Message("lost", "Its folder is gone."))
    log.parent.mkdir()
    log.write_text('{"severity": "war')
    for kind in ("joined_to_the_torn_line", "whole"):
        log_message("warning", Message(kind, "Problem."))
    assert kinds(read_messages(log).warnings) == ["whole"]


@pytest.mark.slow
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
