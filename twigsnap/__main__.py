"""`python -m twigsnap`, which is how the desk and the launcher start a command."""

from twigsnap.cli import main

if __name__ == "__main__":
    main()
