"""A study while it runs: the roster, who is next, each session's quality, and watching."""
