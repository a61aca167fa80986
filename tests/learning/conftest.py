import random
from importlib.util import find_spec

import pytest

from dyadscope.formats.delimited import to_delimited

THINGS = ["volcano", "fraction", "poem", "river", "magnet", "triangle", "castle", "planet", "verb", "beetle"]
SAYINGS = {
    "teacher": {
        "ask": ["What do you know about the {}?", "Why does a {} matter?", "Can anyone describe a {}?"],
        "tell": ["Open your books at the page on the {}.", "Write down the word {}.", "Draw a {} now."],
        "praise": ["Excellent work on the {}!", "That is a lovely {}.", "Well done with your {}."],
    },
    "pupil": {
        "sure": ["I know this, it's the {}.", "It is definitely a {}."],
        "unsure": ["Um, maybe a {}?", "I don't understand the {}."],
    },
}


@pytest.fixture(scope="session")
def lessons():
    """Rows of a small coded corpus in a scheme of its own: 12 conversations of 6 families."""
    chance, rows = random.Random(0), [("conversation", "family", "speaker", "text", "code")]
    for number in range(12):
        for speaker in ("teacher", "pupil") * 8:
            code, sayings = chance.choice(list(SAYINGS[speaker].items()))
            text = chance.choice(sayings).format(chance.choice(THINGS))
            rows.append((f"lesson{number}", f"f{number // 2}", speaker, text, code))
    return rows


@pytest.fixture(scope="session")
def torch_extra(need):
    need(find_spec("torch") and find_spec("transformers"), "the torch extra")


@pytest.fixture
def table(write):
    return lambda rows, name="coded.csv": write(to_delimited(rows), name)


@pytest.fixture(scope="session")
def who():
    return {"roles": {"teacher": "therapist", "pupil": "client"}}
