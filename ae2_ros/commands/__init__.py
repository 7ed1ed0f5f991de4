"""One module for each `ae2` command; its `main` signature is the command line."""
