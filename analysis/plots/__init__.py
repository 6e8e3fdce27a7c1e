"""A plot is described once, as data, and drawn as light SVG or by matplotlib."""
