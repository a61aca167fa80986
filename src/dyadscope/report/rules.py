"""Each code's rule in a sentence or two, in our own words, for the person who is checking."""

PARENT = {
    "LP": 'Praise that says what was good: "Thank you for sitting so still." A positive word and the thing praised.',
    "RF": (
        "Gives back the child's last words or their meaning, as a statement. Only the parent's first remark "
        "after them counts. Said as a question, it is DQ."
    ),
    "BD": (
        'Says what the child is doing or has just done, with "you" and an action that can be seen. No praise, '
        "and no guess at thoughts or feelings."
    ),
    "UP": 'Praise that does not say what was good: "Great job!", "Thank you."',
    "TA": (
        "A statement or acknowledgement that fits no other code: about the toys, the parent, or the child's feelings."
    ),
    "IQ": 'A question that asks for more than yes or no: "What colour is it?"',
    "DQ": (
        "A yes-or-no question, or a statement said with a rising voice or a tag. If it asks the child to act, it is IC."
    ),
    "DC": 'An order that makes clear that the child is to do it, and what: "Put the block here."',
    "IC": (
        'A suggestion, a request as a question, or an order that is unclear about who acts: "Let\'s tidy up", '
        '"Can you sit?"'
    ),
    "NTA": (
        'Disapproval, correction, sarcasm, or telling the child to stop or not to: "Don\'t throw it." It '
        "outranks every other code."
    ),
    "NONE": "Not coded: noises, singing, reading aloud, talk to someone else, or a fragment with no meaning.",
}
CHILD = {
    "PRO": "A statement or answer that adds to the play.",
    "QU": "A question that is not a request to act.",
    "CM": "Tells or asks the parent to do something.",
    "NTA": "Refusal, backtalk, disapproval or an insult.",
    "NONE": "Not coded: noises, singing, or words that can't be made out.",
}
SAMPLE = {
    "POS": "Praise or approval of this child's character, behaviour, looks or skill.",
    "LOVE": "Affection, pride or delight in this child.",
    "RELP": "The two get on well, or are close.",
    "CRIT": "Finds fault with clear dislike, anger, resentment or harsh words.",
    "DIS": "A complaint or wish for change, said mildly and without dislike.",
    "RELN": "The two get on badly, or are distant.",
    "CARE": "Sympathy, understanding or a worry for the child. It is neither praise nor complaint.",
    "SAC": "Self-sacrifice or protection far beyond what the child's age needs.",
    "DEVO": 'A declaration of extreme devotion: "She is my whole life."',
    "TEAR": "The speaker breaks down while talking.",
    "PAST": "Long and needless detail about the birth or infancy.",
    "NEU": "Facts, plain description, opinions of anyone else, or a complaint that is denied.",
}
