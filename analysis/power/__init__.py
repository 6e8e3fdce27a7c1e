"""Power and precision, from many simulated studies. See docs/studies.md."""
