"""Where the punctuation ends a sentence."""

from itertools import pairwise

from dyadscope.features.text import Token, trails_off, word_set

_TITLES = word_set("mr mrs ms dr st mt prof vs")


def ends_sentence(token: Token) -> bool:
    """Whether a sentence surely ends after a word. A pause ("...") leaves that open."""
    if "?" in token.after or "!" in token.after:
        return True
    if "." not in token.after or trails_off(token.after):
        return False
    inside_number = token.after == "." and token.word[-1].isdigit()
    return not (token.word in _TITLES or token.word == "t" or inside_number)


def to_sentences(tokens: list[Token]) -> list[list[Token]]:
    stops = [i for i, token in enumerate(tokens[:-1], 1) if ends_sentence(token)]
    return [tokens[start:stop] for start, stop in pairwise([0, *stops, len(tokens)]) if tokens]
