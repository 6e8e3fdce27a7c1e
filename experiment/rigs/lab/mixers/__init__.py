"""The system's part in a sound's level: which output it reaches, and at what volume."""
