"""A study: its conversations, the work on them, and all that the review app asks of it."""
