"""The desk of the experimenter. Each module with a blueprint is one of its pages."""
