"""Loads a coder of either kind, for any scheme."""

from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from dyadscope.api.batch import AnyPath
from dyadscope.conversation import Conversation, InputError
from dyadscope.learning.card import Card
from dyadscope.learning.coder import Coder, Predictor, code_lines
from dyadscope.methods.dpics.coding import code_units
from dyadscope.methods.dpics.scheme import DEFAULT_MODEL, LABELS

_COMMANDS = {"rater": "rate", "personae": "personae", "emotion": "emotion"}


class Loaded(NamedTuple):
    """`label` codes a conversation's rows as they are. Only a DPICS model has a `predictor`, which can cut units."""

    card: Card
    label: Callable[[Conversation], Conversation]
    predictor: Predictor | None


@lru_cache(maxsize=1)
def _load_default() -> Coder:
    return Coder(DEFAULT_MODEL)


def load_coder(model: AnyPath | None) -> Loaded:
    folder = DEFAULT_MODEL if model is None else Path(model).expanduser()
    card = Card.from_folder(folder)
    if card.kind in _COMMANDS:
        raise InputError(f"this model gives no codes. Use it with `dyadscope {_COMMANDS[card.kind]}`.", file=folder)
    if card.kind == "linear":
        from dyadscope.learning.scheme_coder import SchemeCoder

        return Loaded(card, SchemeCoder(folder).code, None)
    predictor = Predictor(_load_default() if model is None else Coder(folder))
    if all(set(card.labels.get(role, ())) == set(labels) for role, labels in LABELS.items()):
        return Loaded(card, partial(code_units, predictor=predictor), predictor)
    return Loaded(card, partial(code_lines, predictor=predictor), None)


def list_speakers(conversation: Conversation) -> str:
    return ", ".join(f"{speaker.name} ({speaker.role})" for speaker in conversation.speakers[:12])


def check_roles(conversation: Conversation, card: Card) -> None:
    known = [role for role, labels in card.labels.items() if labels]
    if not set(known) & set(conversation.roles.values()):
        problem = f"the model codes the {' and the '.join(known)}, but its speakers are: {list_speakers(conversation)}."
        raise InputError(f'{problem} Name one with --speaker "NAME={known[0]}".', file=conversation.source)
