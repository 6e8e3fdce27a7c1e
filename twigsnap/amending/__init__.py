"""Withdrawing a person, and changing an ID: the only work that alters stored sessions."""
