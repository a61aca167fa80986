"""A recording to a conversation: decoding, who speaks when, and the words."""
