"""The public functions. They join the other packages, and are all that the command line calls."""
