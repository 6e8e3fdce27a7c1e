"""twigsnap's own sessions, read into the trial table and the participant table."""
