"""The pretrained models that dyadscope downloads, each from its makers and pinned."""

from typing import NamedTuple

DEFAULT_WHISPER = "small.en"


class Entry(NamedTuple):
    """`source` is a Hugging Face repository or a package, and `pin` its commit or its file's SHA-256."""

    source: str
    pin: str | None
    licence: str
    size: str


SEGMENTATION = Entry(
    "onnx-community/pyannote-segmentation-3.0", "733a93b6473d019a773298e08cefa686894b1854", "MIT", "6 MB"
)
VOICES = Entry(
    "resemblyzer==0.1.4", "8f12eb2f1a9982d32e8db7856de754709b59c93a77bcf0ff536584b619a9dd1f", "Apache-2.0", "16 MB"
)
SENTENCES = Entry("intfloat/e5-small-v2", "ffb93f3bd4047442299a41ebb6fa998a38507c52", "MIT", "134 MB")
PARSER = Entry(
    "spacy-model-en_core_web_sm-3.8.0-pyhd8ed1ab_0",
    "27649bd0e680285e186c71d8e3e7ac393a6ead2b857b5fb45e391579280e4121",
    "MIT",
    "13 MB",
)
ENCODERS = {
    "distilbert": Entry(
        "distilbert/distilbert-base-uncased", "12040accade4e8a0f71eabdb258fecc2e7e948be", "Apache-2.0", "270 MB"
    ),
    "bert": Entry("google-bert/bert-base-uncased", "86b5e0934494bd15c9632b12f734a8a67f723594", "Apache-2.0", "440 MB"),
    "roberta": Entry("FacebookAI/roberta-base", "e2da8e2f811d1448a5b465c236feacd80ffbac7b", "MIT", "500 MB"),
    "minilm": Entry(
        "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41", "Apache-2.0", "90 MB"
    ),
}
WHISPERS = {
    size: Entry(f"openai/whisper-{size}", commit, "Apache-2.0", megabytes)
    for size, commit, megabytes in (
        ("tiny.en", "87c7102498dcde7456f24cfd30239ca606ed9063", "150 MB"),
        ("base.en", "911407f4214e0e1d82085af863093ec0b66f9cd6", "290 MB"),
        ("small.en", "e8727524f962ee844a7319d92be39ac1bd25655a", "970 MB"),
        ("tiny", "169d4a4341b33bc18d8881c4b69c2e104e1cc0af", "150 MB"),
        ("base", "e37978b90ca9030d5170a5c07aadb050351a65bb", "290 MB"),
        ("small", "973afd24965f72e36ca33b3055d56a652f456b4d", "970 MB"),
    )
}
_LARGER = ("medium.en", "medium", "large-v2", "large-v3", "large-v3-turbo")


def find_whisper(name: str) -> Entry | None:
    """The entry for a size or a hub name. One outside the catalogue is pinned only as "owner/name@commit"."""
    size = name.removeprefix("openai/whisper-")
    if size in WHISPERS:
        return WHISPERS[size]
    name = f"openai/whisper-{size}" if size in _LARGER else name
    return _from_name(name) if name.count("/") == 1 else None


def find_encoder(name: str) -> Entry:
    """The entry for a text encoder's short name or hub name."""
    known = {entry.source: entry for entry in ENCODERS.values()} | ENCODERS
    return known.get(name) or _from_name(name)


def _from_name(name: str) -> Entry:
    source, _, commit = name.partition("@")
    return Entry(source, commit or None, "see its page", "size unknown")
