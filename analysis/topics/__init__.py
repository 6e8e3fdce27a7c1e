"""One module for each analysis: its estimate, JSON, tables, findings, figures and methods.

`topic.py` says what a topic is, and `catalogue.py` lists them. `results.py` runs them, and
`results_json.py` and `csv_tables.py` write what they give. `shared/` holds what several use.
"""
