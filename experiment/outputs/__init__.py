"""Writing what a command makes: never over a lab's own file, and never by halves."""
