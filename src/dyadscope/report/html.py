"""The HTML report: one file, with no scripts and nothing loaded from outside."""

from collections.abc import Iterable, Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from dyadscope.conversation import Conversation
from dyadscope.conversation.clock import to_clock
from dyadscope.learning.card import Card
from dyadscope.methods.dpics import scheme
from dyadscope.methods.dpics.sheet import Sheet
from dyadscope.report import wording
from dyadscope.report.timeline import to_timeline


def render(template: str, **values: object) -> str:
    environment = Environment(
        loader=PackageLoader("dyadscope.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(template).render(**values)


def to_html(coded: Iterable[tuple[Conversation, Sequence[Sheet]]], card: Card, classes: int) -> str:
    return render(
        "report.html",
        coded=list(coded),
        card=card,
        classes=classes,
        wording=wording,
        scheme=scheme,
        to_timeline=to_timeline,
        to_clock=to_clock,
    )
