"""Pages served on this computer."""
