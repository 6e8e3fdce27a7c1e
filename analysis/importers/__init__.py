"""Other people's files, read into the same two tables as sessions."""
