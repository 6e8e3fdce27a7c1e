"""Model listeners."""
