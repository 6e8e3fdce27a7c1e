"""What sets twigsnap up and maintains it. None of this is in the installed package."""
