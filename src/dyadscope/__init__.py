"""dyadscope codes clinical conversations on your own computer. See docs/reference.md.

The functions load on first use, so that the command's --help needs no model libraries.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from dyadscope.conversation import Code, Conversation, InputError, Role, Speaker, Utterance

if TYPE_CHECKING:
    from dyadscope.api.agreeing import agree
    from dyadscope.api.coding import code
    from dyadscope.api.comparing import compare
    from dyadscope.api.converting import convert
    from dyadscope.api.evaluating import evaluate
    from dyadscope.api.expressed_emotion import emotion
    from dyadscope.api.hearing import Speech
    from dyadscope.api.narratives import personae
    from dyadscope.api.rating import rate
    from dyadscope.api.result import Result
    from dyadscope.api.study.study import Study
    from dyadscope.api.training import train
    from dyadscope.api.transcribing import fetch, transcribe
    from dyadscope.methods.dpics.sheet import Sheet
    from dyadscope.report.document import Report
    from dyadscope.web.server import review

__all__ = [
    "Code",
    "Conversation",
    "InputError",
    "Report",
    "Result",
    "Role",
    "Sheet",
    "Speaker",
    "Speech",
    "Study",
    "Utterance",
    "agree",
    "code",
    "compare",
    "convert",
    "emotion",
    "evaluate",
    "fetch",
    "personae",
    "rate",
    "review",
    "train",
    "transcribe",
]

_HOMES = {
    "code": "api.coding",
    "train": "api.training",
    "evaluate": "api.evaluating",
    "compare": "api.comparing",
    "emotion": "api.expressed_emotion",
    "rate": "api.rating",
    "personae": "api.narratives",
    "Study": "api.study.study",
    "review": "web.server",
    "agree": "api.agreeing",
    "Report": "report.document",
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
