"""A file to conversations, and back. Each format has a module; `reading` picks the reader by content."""
