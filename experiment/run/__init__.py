"""The one trial loop, with its screens, checks and observers; and who sits it."""
