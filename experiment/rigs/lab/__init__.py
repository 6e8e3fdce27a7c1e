"""The real rig: a display, a keyboard and a speaker, none of which knows of the others."""
