"""The `participants.tsv` that a lab keeps beside its sessions, and any further lists.

Only the group, corrections of answers and the columns that the lab has marked leave a list.
"""
