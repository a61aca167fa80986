"""The data types that every other package passes around."""

from dyadscope.conversation.errors import InputError
from dyadscope.conversation.types import (
    MODEL_PREFIX,
    PERSON,
    Code,
    Conversation,
    Notice,
    Response,
    Role,
    Speaker,
    Utterance,
    Word,
)

__all__ = [
    "MODEL_PREFIX",
    "PERSON",
    "Code",
    "Conversation",
    "InputError",
    "Notice",
    "Response",
    "Role",
    "Speaker",
    "Utterance",
    "Word",
]
