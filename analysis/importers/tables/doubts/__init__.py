"""Where a trial table's shape says that it was misread.

No list of names is complete, so each doubt rests on the cells. A name only adds to it.
"""
