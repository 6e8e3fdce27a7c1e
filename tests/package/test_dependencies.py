"""A package that comes only with another can vanish when that other is upgraded."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
PACKAGES = PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
NOT_ON_LINUX = {"AppKit": ["pyobjc-framework-cocoa"]}


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.split(".")[0]


def test_every_imported_package_is_declared():
    declared = {
        canonicalize_name(Requirement(line).name) for line in PROJECT["project"]["dependencies"]
    }
    sources = [path for package in PACKAGES for path in (ROOT / package).rglob("*.py")]
    modules = {module for path in sources for module in imported_by(path)}
    modules -= {*sys.stdlib_module_names, *PACKAGES}
    assert "numpy" in modules
    providers = packages_distributions() | NOT_ON_LINUX
    undeclared = [
        module
        for module in sorted(modules)
        if declared.isdisjoint(map(canonicalize_name, providers.get(module, [module])))
    ]
    assert undeclared == []
