"""What several topics use: pieces of figures, models of the evidence, and wording."""
