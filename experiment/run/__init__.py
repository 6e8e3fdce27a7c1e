"""The one trial loop with its screens, checks and pauses, and who is to sit it."""
