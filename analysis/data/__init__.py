"""Sessions, read into one trial table and one participant table."""
