"""Other people's files -> the trial and participant tables.

`foreign` opens each file, `one_table` reads it as `trials` or as `count_tables` through a `reader`,
`doubts` checks that reading against the table's shape, and `joining` makes one study of them all.
A column gets its part from a flag or a plain name. Anything less certain stops the import.
"""
