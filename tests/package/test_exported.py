"""People's scripts depend on the exported names and the commands, so `exported.txt` pins them.

Run as a script, this file prints the lines that the code has now.
"""

import dataclasses
import inspect
from pathlib import Path

from typer.main import get_command

import analysis
from analysis import stats
from twigsnap.cli import app

SNAPSHOT = Path(__file__).with_name("exported.txt")


def function_lines(name, function):
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        if parameter.name != "self":
            position = "" if parameter.kind is parameter.KEYWORD_ONLY else f" {place}"
            default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
            yield f"{name}({parameter.name}): {parameter.kind.description}{position}{default}"


def class_lines(name, cls):
    fields = {}
    if dataclasses.is_dataclass(cls):
        fields = {field.name: "field" for field in dataclasses.fields(cls)}
    elif hasattr(cls, "_fields"):  # A named tuple can be unpacked, so the order counts too.
        fields = {field: f"field {place}" for place, field in enumerate(cls._fields)}
    for member in {*fields, *dir(cls)} - set(dir(tuple) if issubclass(cls, tuple) else ()):
        if member.startswith("_"):
            continue
        if member in fields:
            yield f"{name}.{member}: {fields[member]}"
        elif callable(method := getattr(cls, member)):
            yield f"{name}.{member}: method"
            yield from function_lines(f"{name}.{member}", method)
        else:
            yield f"{name}.{member}: property"


def module_lines(module):
    for member in module.__all__:
        name, value = f"{module.__name__}.{member}", getattr(module, member)
        if inspect.ismodule(value):
            yield f"{name}: module"
        elif inspect.isclass(value):
            yield f"{name}: class"
            yield from class_lines(name, value)
        else:
            yield f"{name}: function"
            yield from function_lines(name, value)
            # The batch functions' results are public, though their classes are not exported.
            if hasattr(result := inspect.signature(value).return_annotation, "_fields"):
                yield from class_lines(f"{name}()", result)


def command_lines(name, command):
    yield f"{name}: command"
    arguments = [param for param in command.params if param.param_type_name == "argument"]
    for param in command.params:
        default = param.default.as_posix() if isinstance(param.default, Path) else param.default
        value = "required" if param.required else f"default {getattr(default, 'value', default)!r}"
        if param.multiple or param.nargs != 1:
            value += ", repeats"
        if param in arguments:
            yield f"{name} argument {arguments.index(param) + 1}: {value}"
        else:
            kind = "switch" if param.is_flag else "takes a value"
            yield from (
                f"{name} {flag}: {kind}, {value}" for flag in param.opts + param.secondary_opts
            )
    for word, subcommand in getattr(command, "commands", {}).items():
        yield from command_lines(f"{name} {word}", subcommand)


def exported():
    names = {line for module in (analysis, stats, stats.batch) for line in module_lines(module)}
    return names | set(command_lines("twigsnap", get_command(app)))


def pinned():
    return set(SNAPSHOT.read_text("utf-8").splitlines())


def test_nothing_exported_is_removed_or_changed():
    lost = "\n".join(sorted(pinned() - exported()))
    assert not lost, f"People's scripts rely on these. Restore them in the code:\n{lost}"


def test_everything_exported_is_pinned():
    new = "\n".join(sorted(exported() - pinned()))
    assert not new, f"If these are to stay, add the lines to tests/package/exported.txt:\n{new}"


if __name__ == "__main__":
    print("\n".join(sorted(exported())))
