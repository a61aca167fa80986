"""The pretrained models that dyadscope downloads, each from its makers and pinned."""

from typing import NamedTuple

DEFAULT_WHISPER = "small.en"


class Entry(NamedTuple):
    """`source` is a Hugging Face repository or a PyPI package, and `pin` its commit or its wheel's SHA-256."""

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
    source, _, commit = (f"openai/whisper-{size}" if size in _LARGER else name).partition("@")
    return Entry(source, commit or None, "see its page", "size unknown") if source.count("/") == 1 else None
