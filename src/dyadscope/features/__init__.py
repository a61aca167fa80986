"""What a model is told about an utterance: its words, and how they relate to the lines around it."""
