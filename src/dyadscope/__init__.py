"""dyadscope codes clinical conversations on your own computer. See docs/reference.md.

The functions load on first use, so that the command's --help needs no model libraries.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from dyadscope.conversation import Code, Conversation, InputError, Role, Speaker, Utterance

if TYPE_CHECKING:
    from dyadscope.api.coding import code
    from dyadscope.api.converting import convert
    from dyadscope.api.hearing import Speech
    from dyadscope.api.result import Result
    from dyadscope.api.transcribing import fetch, transcribe
    from dyadscope.methods.dpics.sheet import Sheet

__all__ = [
    "Code",
    "Conversation",
    "InputError",
    "Result",
    "Role",
    "Sheet",
    "Speaker",
    "Speech",
    "Utterance",
    "code",
    "convert",
    "fetch",
    "transcribe",
]

_HOMES = {
    "code": "api.coding",
    "convert": "api.converting",
    "transcribe": "api.transcribing",
    "fetch": "api.transcribing",
    "Speech": "api.hearing",
    "Result": "api.result",
    "Sheet": "methods.dpics.sheet",
}


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:  # Type checkers would otherwise accept any name.

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'dyadscope' has no attribute {name!r}")
        return getattr(import_module(f"dyadscope.{_HOMES[name]}"), name)
