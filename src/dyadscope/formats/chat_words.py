"""A CHAT main line as plain text, and back.

pylangacq's tokens garble retracings and its `audible` counts them as speech, so the line is read here.
Retraced words stay in the text as a note, where they are seen but not coded.
"""

import re

from dyadscope.conversation.notes import NOTE, UNHEARD

BULLET = re.compile(r"\x15[^\x15]*?(\d+)_(\d+)-?\x15")
EXPLANATION = re.compile(r"\[=\?? ")

_ITEM = re.compile(r"\[[^\[\]]*\]|\+\S*|[<>]|[^\s<>\[\]]+")
_MARKED = re.compile(r"[^\w\s',.?!-]|_|\b(?:0|www|yyy)")
_RETRACE = re.compile(r"\[/[/?-]*\]|\[e\]")
_PROSODY = re.compile(r"@.*|↫.*?↫|[():^ˈˌ↑↓≠⌈⌉⌊⌋°∆∇☺⁇∙≈≋↗↘⇗⇘→“”\"]")
_PAUSE = re.compile(r"\([\d:.]+\)")
_WHOLE_WORDS = {"www": "(not transcribed)", "yyy": "xxx", "„": ",", "‡": ",", "+,": "..."}
_SENTENCE = re.compile(r"(?:\[%[^\]]*\]|[^.?!]|(?<=\d)\.(?=\d)|(?<=\b[MD]r)\.|(?<=\bMrs)\.)+[.?!]*(?: ?\[%[^\]]*\])*")


def _to_word(item: str) -> str:
    if item in _WHOLE_WORDS:
        return _WHOLE_WORDS[item]
    if item.startswith("+"):  # An ending, or a link to the line before.
        if "?" in item:
            return "?"
        if item in ("+...", "+/.", "+//."):
            return "..."
        return "." if item.endswith(".") else ""
    if item.startswith("&"):
        word = re.sub(r"[_:]", " ", item.lstrip("&=+-~*"))
        return word if item[1:2] in "-~" else f"({word})"
    if re.match(r"0(?![\d.])", item) or _PAUSE.fullmatch(item):  # No speech, an omitted word, or a pause.
        return ""
    return re.sub(r"[+_]", " ", _PROSODY.sub("", item))


def _as_note(text: str) -> str:
    inner = text.replace("(", "").replace(")", "").strip()
    return f"({inner})" if inner else ""


def from_main_line(line: str) -> str:
    line = re.sub(r"\x15[^\x15]*\x15", " ", line) if "\x15" in line else line
    if _MARKED.search(line):
        words: list[str] = []
        groups: list[int] = []
        for item in _ITEM.findall(line):
            if item == "<":
                groups.append(len(words))
            elif item == ">":
                start = groups.pop() if groups else len(words)
                words[start:] = [" ".join(words[start:])]
            elif not item.startswith("["):
                words.append(_to_word(item))
            elif item.startswith(("[=!", "[% ")):
                words.append(_as_note(item[3:-1]))
            elif words and item.startswith("[:"):
                words[-1] = " ".join(map(_to_word, item[1:-1].lstrip(":").split()))
            elif words and _RETRACE.fullmatch(item):
                # A comment on the retraced words may stand between them and the mark.
                last = next((i for i in range(len(words) - 1, max(len(words) - 4, -1), -1) if words[i][:1] != "("), -1)
                words[last] = _as_note(words[last])
        line = " ".join(words)
    line = re.sub(r" (?=[.?!,])", "", " ".join(line.split()))
    return line if any(map(str.isalnum, line)) else "(no speech)"


def _to_comment(note: re.Match[str]) -> str:
    inner = note.group()[1:-1].replace("[", "").replace("]", "").strip()
    return " xxx " if UNHEARD.search(inner) else f" [% {inner}] " if inner else " "


def _to_line(sentence: str) -> str:
    parts = re.split(r"(\[%[^\]]*\])", sentence)
    marks = "".join(re.findall(r"[.?!]+ *$", " ".join(parts[::2])))
    parts[::2] = [
        re.sub(r"[^\w\s',.-]|_|(?<!\d)\.|\.(?!\d)|(?<!\w)-+|-+(?!\w)", " ", part).replace(",", " , ")
        for part in parts[::2]
    ]
    body = " ".join(" ".join(parts).split()).strip(" ,")
    ending = "?" if "?" in marks else "+..." if ".." in marks else "!" if "!" in marks else "."
    return f"0 {body} {ending}" if body.startswith("[") else f"{body or 0} {ending}"


def to_main_lines(text: str) -> list[str]:
    """A CHAT line holds one sentence. Notes become comments, and symbols that CHAT reserves are left out."""
    text = NOTE.sub(_to_comment, text.replace("’", "'").replace("…", "..."))
    text = re.sub(r"\.{2,}(?= *\w)", " ", text)
    sentences = [sentence for sentence in _SENTENCE.findall(text) if any(map(str.isalnum, sentence))]
    return [_to_line(sentence) for sentence in sentences] or ["0 ."]
