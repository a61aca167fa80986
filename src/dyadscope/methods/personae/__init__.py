"""Personae: the stories in a conversation, their characters, the model that groups them, and the alliance."""
