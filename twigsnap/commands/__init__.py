"""The commands, grouped by job. A command's docstring is its help.

Each imports what it needs only when it runs, so that `--help` is quick.
"""
