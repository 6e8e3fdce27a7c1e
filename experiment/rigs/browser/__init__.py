"""The rig whose screen, sound and keys are a web page's."""
