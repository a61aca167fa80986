"""`personae`: the characters in each speaker's stories, and the persona of each."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from dyadscope.api.batch import AnyPath, Input
from dyadscope.api.corpus import Corpus, Reader, list_some
from dyadscope.api.hearing import Speech
from dyadscope.api.model_folder import check_folder, save_model, to_name
from dyadscope.api.plan import Plan
from dyadscope.conversation import Conversation, InputError, Role
from dyadscope.features.parsing import find_parser
from dyadscope.learning.card import Card, explain_damage
from dyadscope.learning.search import on_processes
from dyadscope.methods.personae import model as sampler
from dyadscope.methods.personae.bags import Character, Selection, choose_words, find_characters, to_bags
from dyadscope.methods.personae.cast import Cast
from dyadscope.methods.personae.reading import VERSION, Parsed, parse, to_turns
from dyadscope.methods.personae.repertoire import Repertoire, read_repertoires, write_repertoires
from dyadscope.report.document import Report
from dyadscope.report.personae import summarise, to_parts, to_table
from dyadscope.speech.progress import Progress, quiet

_LEAST_CHARACTERS = 2
_FEW_LETTERS = 400_000
_HELD_OUT = 0.15


def parse_all(conversations: Sequence[Conversation], plan: Plan) -> list[Parsed]:
    """Each parse is kept in the cache as soon as it is made."""
    cache = plan.sources.cache
    turns = [to_turns(each) for each in conversations]
    kept = [cache.find("parse", [VERSION, own]) for own in turns]
    if new := [i for i, arrays in enumerate(kept) if arrays is None]:
        model = find_parser(plan.sources.library)
        letters = sum(len(text) for i in new for _, _, text in turns[i])
        mapper = plan.mapper or (on_processes if letters > _FEW_LETTERS else map)
        for done, (i, parsed) in enumerate(zip(new, mapper(parse, [(turns[i], model) for i in new]), strict=True), 1):
            kept[i] = cache.keep("parse", [VERSION, turns[i]], parsed.to_arrays())
            plan.progress("Parsing", done, len(new))
    return [Parsed.from_arrays(arrays) for arrays in kept if arrays]


def _search(characters: Sequence[Character], relations: int, plan: Plan) -> dict[tuple[int, int], float]:
    numbers = np.random.default_rng(plan.seed).permutation(sorted({each.conversation for each in characters}))
    held = set(numbers[: max(round(_HELD_OUT * len(numbers)), 1)].tolist())
    learning = [each for each in characters if each.conversation not in held]
    testing = [each for each in characters if each.conversation in held]
    words = choose_words(learning)
    train, kept = to_bags(learning, words, relations)
    test, tested = to_bags(testing, words, relations)
    if len(kept) < 10 or not tested:
        raise InputError("--grid holds conversations out, and there are too few for that. Leave it out.")
    return sampler.search_sizes(train, test, plan.seed, plan.progress)


def _learn(
    role: Role, characters: list[Character], relations: int, plan: Plan, chains: int, grid: bool, corpus: Corpus
) -> Cast:
    words = choose_words(characters)
    bags, kept = to_bags(characters, words, relations)
    if len(kept) < _LEAST_CHARACTERS:
        corpus.note(f"The {role} says too little about anyone to learn personae from, so those cells are blank.")
        return Cast(role, characters)
    tried = _search(characters, relations, plan) if grid else {}
    suited = max(tried, key=tried.__getitem__) if tried else sampler.choose_sizes(bags)
    sizes = min(plan.personae or suited[0], len(kept)), plan.topics or suited[1]
    if not grid and sizes != (plan.personae or sampler.PAPER, plan.topics or sampler.PAPER):
        amount = f"{len(kept):,} characters and {len(bags.words):,} words about them"
        corpus.note(
            f"The {role} tells of only {amount}, so the model was lowered to {sizes[0]} personae and {sizes[1]} topics."
        )
    fit = sampler.fit(bags, sizes, seed=plan.seed, chains=chains, progress=plan.progress)
    if not fit.settled:
        corpus.note(f"The {role}'s model was still changing after {fit.sweeps} sweeps. Try fewer personae or topics.")
    shares = dict(zip(kept, fit.probabilities, strict=True))
    return Cast(role, characters, repertoire=Repertoire(role, fit.model, words), shares=shares, fit=fit, tried=tried)


def _load(model: AnyPath) -> tuple[Selection, dict[Role, Repertoire]]:
    folder = Path(model).expanduser()
    card = Card.from_folder(folder)
    if card.kind != "personae":
        raise InputError("this is not a model of personae. Make one with `dyadscope personae --save`.", file=folder)
    with explain_damage(folder):
        return Selection(**card.settings), read_repertoires(folder)


def _save(casts: Sequence[Cast], selection: Selection, folder: Path, size: int) -> None:
    def write(draft: Path) -> Card:
        write_repertoires({cast.role: cast.repertoire for cast in casts if cast.repertoire}, draft)
        stability = {cast.role.value: cast.to_stability() for cast in casts if cast.fit and cast.fit.others}
        text = "words.json lists the commonest verbs, adjectives and nouns, without names. No sentence is stored."
        return Card(
            name=to_name(folder),
            labels={},
            base="the Dirichlet persona model",
            trained_on=f"{size:,} conversation(s)",
            checked_against="nothing",
            temperature=1,
            settings=asdict(selection),
            scores={"stability across chains": stability},
            kind="personae",
            readable_text=text,
        )

    save_model(folder, write)


def find_personae(
    corpus: Corpus,
    selection: Selection,
    plan: Plan,
    *,
    saved: Mapping[Role, Repertoire] | None = None,
    chains: int = 2,
    grid: bool = False,
) -> tuple[list[Parsed], list[Cast]]:
    parses = parse_all(corpus.conversations, plan)
    by_role: dict[Role, list[Character]] = {}
    casts = []
    for number, (conversation, parsed) in enumerate(zip(corpus.conversations, parses, strict=True)):
        for character in find_characters(number, conversation, parsed, selection):
            by_role.setdefault(character.role, []).append(character)
    for role, characters in sorted(by_role.items(), reverse=True):
        if saved is None:
            casts.append(_learn(role, characters, 3 + selection.possessions, plan, chains, grid, corpus))
        elif role in saved:
            casts.append(Cast(role, characters, saved[role], saved[role].infer(characters)))
        else:
            corpus.note(f"The model has no personae for the {role}, so those cells are blank.")
            casts.append(Cast(role, characters))
    if not any(cast.shares for cast in casts):
        if selection.all_speech:
            raise InputError("too little is said about anyone to find personae. Add more conversations.")
        raise InputError(
            "too little is said about anyone in stories to find personae. "
            "Add more conversations, or use all their talk with --all-speech."
        )
    return parses, casts


def personae(
    *files: Input,
    personae: int | None = None,
    topics: int | None = None,
    grid: bool = False,
    all_speech: bool = False,
    by_story: bool = False,
    possessions: bool = False,
    chains: int = 2,
    seed: int = 0,
    model: AnyPath | None = None,
    save: AnyPath | None = None,
    details: AnyPath | None = None,
    roles: Mapping[str, str] | None = None,
    columns: Mapping[str, str] | None = None,
    speech: Speech | None = None,
    models: AnyPath | None = None,
    cache: AnyPath | None = None,
    progress: Progress = quiet,
) -> Report:
    """Learn each role's personae, and give each character its most probable one. See docs/personae.md.

    `save` keeps the model in a folder, and `model` applies one that was kept. A character of whom too little is said
    gets a blank.
    """
    plan = Plan(personae=personae, topics=topics, seed=seed, models=models, cache=cache, progress=progress)
    if not 1 <= chains <= 32 or (by_story and all_speech):
        raise InputError("--chains is from 1 to 32, and --by-story can't go with --all-speech.")
    if model and (save or grid or personae or topics):
        raise InputError("--model applies saved personae. Leave out --save, --grid, --personae and --topics.")
    selection = Selection(all_speech, by_story, possessions)
    saved = None
    folder = save and check_folder(save)
    if model:
        learned, saved = _load(model)
        selection = Selection((all_speech or learned.all_speech) and not by_story, by_story, learned.possessions)
    corpus = Reader(details, roles, columns, speech).read(files)
    if nameless := [each.name for each in corpus.conversations if not any(one.name for one in each.speakers)]:
        corpus.note(f"No speaker is named in these, so each was taken as one person's talk: {list_some(nameless)}.")
    corpus.conversations = list(map(_name_lone_speaker, corpus.conversations))
    parses, casts = find_personae(corpus, selection, plan, saved=saved, chains=chains, grid=grid)
    if folder:
        _save(casts, selection, Path(folder), len(parses))
    told = np.concatenate([parsed.stories > 0 for parsed in parses]).mean()
    source = (
        "All speech was used."
        if selection.all_speech
        else f"Only stories were used: {told:.0%} of the sentences. --all-speech uses everything."
    )
    summary = [*(summarise(cast) for cast in casts if cast.repertoire), source, *corpus.notes]
    parts = list(to_parts(corpus.conversations, parses, casts, seed))
    return corpus.to_report("Personae", summary, to_table(corpus.conversations, casts), parts)


def _name_lone_speaker(conversation: Conversation) -> Conversation:
    """One unlabelled voice that tells of its life is a client's, whatever else its talk resembles."""
    first, *others = conversation.speakers
    if others or first.basis != "talk" or first.role is Role.THERAPIST:
        return conversation
    return replace(conversation, speakers=(replace(first, role=Role.CLIENT),))
