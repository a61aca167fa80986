"""Which of a family's speaker labels, across its visits, are one caregiver."""

import re
from collections.abc import Iterable

from dyadscope.conversation.labels import fold

_KINDS = {
    "mother": "m mot mother mom mommy momma mum mummy mam mammy mama mamma",
    "father": "f fat father dad daddy dada papa",
}
_KIND_OF = {label: kind for kind, labels in _KINDS.items() for label in labels.split()}
_ANYONE = re.compile(r"|[a-z]|parent|par|caregiver|carer|cg|adult|(?:speaker|spk|s)[ _]?(?:\d+|[a-z])")


def join_caregivers(labels: Iterable[str], apart: Iterable[set[str]]) -> dict[str, str]:
    """Each label's caregiver. `apart` has the labels of each visit, which are different people.

    "Mom" and "Mother" are one. "P" or "Speaker 1" is the family's caregiver, if it has only one.
    """
    shared = {label for together in apart if len(together) > 1 for label in together}
    vague, names, found = [], dict[str, str](), {}
    for label in dict.fromkeys(labels):
        key = _KIND_OF.get(fold(label), fold(label))
        if _ANYONE.fullmatch(key) and label not in shared:
            vague.append(label)
        else:
            found[label] = names.setdefault(key, label)
    if len(names) == 1:
        return found | dict.fromkeys(vague, *names.values())
    return found | {label: label if names or len(vague) == 1 else "Parent" for label in vague}
