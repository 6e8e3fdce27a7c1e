"""The installed desk in the virtual booth, and a page of it in Chromium."""

import re
from contextlib import contextmanager

from tests.browser import DESKTOP, SCREENSHOTS
from twigsnap.cli import app

_COMMANDS = "|".join(command.callback.__name__ for command in app.registered_commands)
COMMAND_OR_FLAG = re.compile(rf"(?<![\w-])--[a-z]|\btwigsnap ({_COMMANDS})\b")


class OpenDesk:
    def __init__(self, booth, *arguments, command=None):
        # With `true` for a browser, no window opens in the booth.
        booth.env |= {"BROWSER": "true"}
        self.process = booth.converse(*(command or (*booth.program(), "desk", *arguments)))
        self.address = re.search(r"http://\S+", self.process.stdout.readline())[0]


@contextmanager
def at_desk(browser, **options):
    """Leaving fails if a page raised an error, broke its policy, or asked for any other host."""
    problems = []
    with browser.new_context(**(DESKTOP | options)) as context:
        context.set_default_timeout(30_000)
        context.on(
            "request",
            lambda sent: sent.url.startswith("http://127.0.0.1:") or problems.append(sent.url),
        )
        context.on("response", lambda reply: reply.status < 500 or problems.append(reply.url))
        context.on("weberror", lambda error: problems.append(str(error.error)))
        context.on("console", lambda line: "Policy" in line.text and problems.append(line.text))
        yield context.new_page()
    assert not problems, problems


def click(page, name):
    button = page.get_by_role("button", name=name, exact=True)
    button.or_(page.get_by_role("link", name=name, exact=True)).click()


def sees(page, text, within="main"):
    page.locator(within).get_by_text(text).first.wait_for()


def is_told(page, kind, within="main"):
    """Wait for a message or an alarm of that kind, and return it."""
    told = page.locator(within).locator(f'[data-kind="{kind}"]').first
    told.wait_for()
    return told


def picture(page, name):
    SCREENSHOTS.mkdir(exist_ok=True)
    page.screenshot(path=SCREENSHOTS / f"desk-{name}.png", full_page=True)
