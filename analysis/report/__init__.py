"""Laying out results: the report, its figures and the teaching page. Nothing is estimated here."""
