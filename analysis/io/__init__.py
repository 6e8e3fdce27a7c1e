"""Any kind of file, read as rows of text; and output that is safe to open or share."""
