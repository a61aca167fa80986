"""The steps from a recording to a conversation, in order."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count
from pathlib import Path

import numpy as np

from dyadscope.conversation import Conversation, InputError, Notice, Speaker, Utterance, Word
from dyadscope.conversation.clock import to_clock
from dyadscope.models.library import Library
from dyadscope.models.runtime import THREADS
from dyadscope.speech.activity import find_segments
from dyadscope.speech.audio import Recording, Span, cut_channels, decode
from dyadscope.speech.diarization import Diarization, Turn, diarize
from dyadscope.speech.packing import Clip, pack, to_clips, unpack
from dyadscope.speech.pitch import find_pitches, find_rise
from dyadscope.speech.progress import Progress, Workers
from dyadscope.speech.recogniser import Recogniser
from dyadscope.speech.second_opinion import check_sentences
from dyadscope.speech.spectrum import PER_MS, Samples, to_floats
from dyadscope.speech.utterances import is_invented, to_utterances

# A larger batch decodes faster, but each window in it takes about 80 MB.
_BATCH = 6
_PITCH_SAMPLES = 30
_LOWEST_CHILD_HZ = 180
_MISSED_MS, _MOST_MS_PER_WORD = 3000, 1500
_CLIPPED = "The sound is distorted, since it was recorded too loud, so words and voices may be lost"
_POOR_VOICES = "The voices separate poorly, so some lines may be given to the wrong speaker"


def _list_times(spans: Sequence[Span]) -> str:
    shown = ", ".join(f"{to_clock(start)} to {to_clock(end)}" for start, end in spans[:8])
    return f"{shown}, ..." if len(spans) > 8 else shown


def _list_doubts(recording: Recording, diarization: Diarization) -> list[str]:
    doubts = []
    if not diarization.is_clear:
        doubts.append(_POOR_VOICES)
    if recording.lost:
        doubts.append(f"Part of the file can't be decoded: {_list_times(recording.lost)}")
    if recording.is_clipped:
        doubts.append(_CLIPPED)
    return doubts


def _with_rise(said: Utterance, recording: Recording) -> Utterance:
    last = said.words[-1]
    rise = find_rise(recording.cut(Span(max(said.start_ms or 0, last.end_ms - 1500), last.end_ms + 60)))
    return replace(said, words=(*said.words[:-1], replace(last, rise=rise)))


def _find_pitch(spans: Sequence[Span], recording: Recording) -> int | None:
    sample = spans[:: len(spans) // _PITCH_SAMPLES + 1]
    pitches = np.concatenate([find_pitches(recording.cut(span)[: 1000 * PER_MS]) for span in sample])
    return round(float(np.median(pitches))) if len(pitches) >= 20 else None


def _to_speaker(name: str, utterances: Sequence[Utterance], recording: Recording) -> Speaker:
    own = [Span(said.start_ms or 0, said.end_ms or 0) for said in utterances if said.speaker == name]
    return Speaker(name, pitch_hz=_find_pitch(own, recording))


class Transcriber:
    """Holds the models for a run. Whisper is fetched and loaded only once there is speech for it."""

    def __init__(
        self,
        library: Library,
        model: str,
        terms: Sequence[str],
        progress: Progress,
        is_play: Callable[[list[str], float], bool],
    ) -> None:
        self.library = library
        self.model = model
        self.terms = terms
        self.progress = progress
        self.is_play = is_play
        self.cores = THREADS

    @cached_property
    def recogniser(self) -> Recogniser:
        folder = self.library.get_whisper(self.model)
        try:
            return Recogniser(folder, cores=self.cores, terms=self.terms)
        except Exception as error:  # The three libraries share no narrower base class.
            raise InputError(
                f"this speech model can't be loaded ({error}). Delete it and fetch it again.", file=folder
            ) from error

    def _recognise(self, clips: Sequence[Clip], recording: Recording, by_voice: bool) -> list[tuple[Clip, list[Word]]]:
        sounds: Sequence[Samples] = [recording.cut(clip.span) for clip in clips]
        if clips[0].turns[0].channel is not None:
            sounds = cut_channels(recording.path, [(clip.turns[0].channel or 0, clip.span) for clip in clips])
        windows = pack(clips, by_voice=by_voice)
        recogniser = self.recogniser  # Loaded now, so that its download comes before the progress bar.
        ticks = count(1)

        def tick() -> None:
            self.progress("Writing down the words", next(ticks), 2 * len(windows))

        def hear(batch: list[list[int]]) -> list[tuple[Clip, list[Word]]]:
            joined = [
                np.concatenate([np.pad(sounds[i], (0, clips[i].gap_ms * PER_MS)) for i in window]) for window in batch
            ]
            heard: list[tuple[Clip, list[Word]]] = []
            for window, words in zip(batch, recogniser.hear([to_floats(sound) for sound in joined], tick), strict=True):
                own = [clips[i] for i in window]
                heard += zip(own, unpack(words, own), strict=True)
                tick()
            return heard

        batches = -(-len(windows) // _BATCH)
        self.progress("Writing down the words", 0, 2 * len(windows))
        return [pair for i in range(batches) for pair in hear(windows[i::batches])]

    def _hear_once(self, turns: Sequence[Turn], recording: Recording) -> tuple[list[tuple[Clip, list[Word]]], bool]:
        """Also says whether it is play. If a voice could be a child's, the words of the first window decide."""
        clips = sorted(to_clips(turns, recording), key=lambda clip: clip.span)
        spans = ([turn.span for turn in turns if turn.voice == voice] for voice in {turn.voice for turn in turns})
        top_hz = max(_find_pitch(own, recording) or _LOWEST_CHILD_HZ for own in spans)
        if top_hz < _LOWEST_CHILD_HZ:
            return self._recognise(clips, recording, by_voice=False), False
        first = pack(clips, by_voice=False)[0]
        heard = self._recognise([clips[i] for i in first], recording, by_voice=False)
        if self.is_play([" ".join(word.text for word in words) for _, words in heard], top_hz):
            return self._recognise(clips, recording, by_voice=True), True
        rest = [clip for i, clip in enumerate(clips) if i not in first]
        return heard + (self._recognise(rest, recording, by_voice=False) if rest else []), False

    def _hear_all(self, turns: Sequence[Turn], recording: Recording) -> list[tuple[Clip, list[Word]]]:
        """Whisper sometimes stops early or skips ahead. What it passed over gets a second hearing."""
        heard, with_child = self._hear_once(turns, recording)
        sparse = [clip for clip, words in heard if clip.room_ms > _MOST_MS_PER_WORD * (len(words) + 1)]
        missed_ms = sum(clip.room_ms for clip in sparse)
        again = dict(self._recognise(sparse, recording, with_child)) if missed_ms > _MISSED_MS else {}
        return [(clip, max(words, again.get(clip, []), key=len)) for clip, words in heard]

    def _listen(self, recording: Recording, speakers: int | None) -> tuple[Diarization, list[tuple[Clip, list[Word]]]]:
        workers = Workers(self.cores, self.progress)
        segments = find_segments(recording, self.library.get_segmentation(), workers)
        if not segments:
            raise _no_speech(recording)
        diarization = diarize(recording, segments, speakers, self.library.get_voices(), workers)
        heard = self._hear_all(diarization.turns, recording)
        talking = {turn.voice for clip, words in heard if words for turn in clip.turns}
        if talking and len(talking) < (speakers or 0) == len({turn.voice for turn in diarization.turns}):
            # A noisy toy took one of the places that the user asked for.
            noise = [turn.span for turn in diarization.turns if turn.voice not in talking]
            segments = [each for each in segments if not any(low <= each.span.start_ms < high for low, high in noise)]
            diarization = diarize(recording, segments, speakers, self.library.get_voices(), workers)
            heard = self._hear_all(diarization.turns, recording)
        return diarization, heard

    def transcribe(self, path: Path, name: str, speakers: int | None) -> Conversation:
        recording = decode(path, self.progress)
        diarization, heard = self._listen(recording, speakers)
        sentences = to_utterances(heard)
        kept = [_with_rise(said, recording) for said in sentences if not is_invented(said)]
        if not kept:
            raise _no_speech(recording)
        kept = check_sentences(kept, diarization, recording, self.library.get_voices(), Workers(self.cores))
        invented = [Span(said.start_ms or 0, said.end_ms or 0) for said in sentences if is_invented(said)]
        missed = sorted(clip.span for clip, words in heard if not words and clip.room_ms > _MISSED_MS)
        names = dict.fromkeys(said.speaker for said in kept)
        doubts = _list_doubts(recording, diarization)
        notices = list(doubts)
        if len(names) < (speakers or 0):
            notices.append(f"Only {len(names)} of the {speakers} voices said any words")
        if invented:
            notices.append(f"Left out as words that Whisper made of noise: {_list_times(invented)}")
        if missed:
            notices.append(f"There is a voice, but no words could be made out, at {_list_times(missed)}")
        return Conversation(
            name=name,
            speakers=tuple(_to_speaker(each, kept, recording) for each in names),
            utterances=tuple(replace(said, line=line) for line, said in enumerate(kept, 1)),
            source=path,
            notices=tuple(map(Notice, notices)),
            length_ms=recording.length_ms,
            doubt=doubts[0] if doubts else "",
        )


def _no_speech(recording: Recording) -> InputError:
    damage = f" Part of it can't be decoded: {_list_times(recording.lost)}." if recording.lost else ""
    problem = f"no speech was found in its {to_clock(recording.length_ms)}, only noise or music.{damage}"
    return InputError(f"{problem} Check that it is the right file.", file=recording.path)
