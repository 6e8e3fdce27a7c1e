"""Sessions and other people's tables -> the trial table and the participant table.

`sources` finds what the user's paths hold. `sessions` reads twigsnap's own, `lab_list` adds what
the lab's participants.tsv says of their people, and `tables` reads everyone else's. `tidy` defines
the two tables that they all give.
"""
