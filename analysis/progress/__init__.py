"""A study while it runs.

`roster` lists who has run and what they are owed, and `enrolling` says what the next sitting gets.
`quality` says how one session is going, and `notes_and_exclusions` logs what the experimenter says
of it.
"""
