"""The analyses beyond the main questions, each with its findings, figures and tables."""
