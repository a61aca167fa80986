"""Each published method's rules and measures."""
