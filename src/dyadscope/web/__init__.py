"""The review app: a server on this computer alone, and the pages that it serves."""
