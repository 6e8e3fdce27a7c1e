"""A class sits one protocol in its own browsers, while the teacher watches."""
