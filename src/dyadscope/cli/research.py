"""The options of the commands that learn, score and rate."""

import argparse
from collections.abc import Callable
from typing import Any

from dyadscope.api.targets import PRESETS
from dyadscope.cli.options import Pairs, add_columns, add_format, add_place, add_roles, split_list

AddCommand = Callable[[str, str, str], argparse.ArgumentParser]


def _add_output(parser: argparse.ArgumentParser, option: str = "--out") -> None:
    add = parser.add_argument_group("output").add_argument
    add_format(add)
    where = "write a folder of tables and figures, or one .html, .csv, .xlsx or .json file"
    add(option, dest="reports", action="append", default=[], metavar="PATH", help=where)


def _add_input(parser: argparse.ArgumentParser) -> Any:
    parser.add_argument("files", nargs="*", metavar="FILE", help="a transcript, a recording, a folder or a wildcard")
    add = parser.add_argument_group("input").add_argument
    add("--details", metavar="TABLE", help="each conversation's family, therapist, client, file and more")
    add_roles(add)
    add_columns(add)
    add("--models", metavar="DIR", help="the folder that `dyadscope fetch` filled")
    return add


def _numbers(text: str) -> list[float]:
    return [float(each) for each in split_list(text)]


def _add_children(add: Any) -> None:
    add("--child", dest="children", action="append", metavar="NAME", help="the child; repeat for a twin, elder first")


def _add_truth(parser: argparse.ArgumentParser) -> Any:
    add = _add_input(parser)
    add("--ratings", metavar="TABLE", help="a details table that holds ratings")
    add("--target", metavar="COLUMN", help="the rating in that table")
    add("--scale", type=_numbers, metavar="LOW,HIGH", help="the ends of the rating's scale")
    add("--timing", choices=("after", "before"), help="whether a rating was taken after its row's visit, or before")
    _add_children(add)
    add = parser.add_argument_group("validation").add_argument
    add("--group", metavar="COLUMN", help="what to keep on one side (default: any family, therapist or client)")
    add("--seed", type=int, metavar="N", help="for the folds and all else that is random (default: 0)")
    return add


def _add_lines(add: Any) -> None:
    add("--role", type=str.lower, help="score only this role's codes")
    add("--classes", type=int, choices=(10, 8), help="8 merges DPICS's questions (QU) and commands (CMD)")


def _add_learning(parser: argparse.ArgumentParser, validation: Any) -> Any:
    validation("--folds", type=int, metavar="N", help="the number of folds (default: 5)")
    add = parser.add_argument_group("learning").add_argument
    add("--context", action=argparse.BooleanOptionalAction, help="read each line with its neighbours")
    add("--fine-tune", action="store_true", help="fine-tune an encoder; slow, and needs the torch extra")
    add("--encoder", metavar="NAME", help="the one to fine-tune: a Hugging Face name or a folder")
    add("--epochs", type=int, metavar="N", help="passes of fine-tuning (default: 3)")
    add("--features", type=split_list, action="extend", metavar="A,B", help="such as tfidf, roberta or voice")
    add("--cuts", type=_numbers, metavar="A,B", help="merge ratings to classes that start at these, as in 4,5")
    add("--levels", action="store_true", help="treat each whole rating as a class, with an ordinal model")
    _add_cache(add)
    return add


def _add_cache(add: Any) -> None:
    add("--cache", metavar="DIR", help="keep slow features here (default: in the output folder, if there is one)")


def _add_sizes(add: Any) -> None:
    add("--personae", type=int, metavar="P", help="the number of personae (default: 30, or fewer for a small corpus)")
    add("--topics", type=int, metavar="K", help="the number of topics (default: the same)")


def _add_methods(add_command: AddCommand) -> None:
    emotion = add_command(
        "emotion", "rate warmth and negativity in speech samples", "mum.mp3 --child Ada --out results"
    )
    _add_children(add := _add_input(emotion))
    add("--tags", metavar="FILE", help="Audacity labels such as mum-t1-away, if not named after the recording")
    add("--text", metavar="FILE", help="the recording's transcript, if not named after it")
    add("--speakers", type=int, metavar="N", help="the number of voices, if you know it")
    add("--rule", dest="rules", action=Pairs, metavar="NAME=N", help="change a rule, as in borderline=yes")
    _add_output(emotion)

    personae = add_command(
        "personae", "find the personae in therapy stories", "sessions --details ids.csv --out results"
    )
    _add_cache(_add_input(personae))
    _add_sizes(add := personae.add_argument_group("personae").add_argument)
    add("--grid", action="store_true", help="choose both numbers on held-out conversations")
    add("--all-speech", action="store_true", help="use all that is said, not only the stories")
    add("--by-story", action="store_true", help="give each character a persona in each story")
    add("--possessions", action="store_true", help="also use what a character has")
    add("--chains", type=int, metavar="N", help="independent runs of the sampler (default: 2)")
    add("--seed", type=int, metavar="N", help="for the sampler (default: 0)")
    add("--save", metavar="DIR", help="keep the model in this folder")
    add("--model", metavar="DIR", help="apply a model that was kept")
    _add_output(personae)

    rate = add_command("rate", "apply a rater that you trained", "sessions --model our-rater")
    rate.add_argument("--model", required=True, metavar="DIR", help="the rater's folder")
    _add_children(add := _add_input(rate))
    _add_cache(add)
    _add_output(rate)


def add_research(add_command: AddCommand) -> None:
    _add_methods(add_command)
    train = add_command("train", "train a coder or a rater on your own data", "coded.csv --out our-model")
    train.add_argument("--out", required=True, metavar="DIR", help="the folder for the model")
    _add_learning(train, _add_truth(train))
    _add_output(train, "--report")

    evaluate = add_command("evaluate", "score a model against given codes or ratings", "coded.csv --out scores.html")
    evaluate.add_argument("--model", metavar="DIR", help="a model folder, in place of the built-in model")
    _add_lines(_add_truth(evaluate))
    _add_output(evaluate)

    compare = add_command("compare", "cross-validate methods side by side", "coded.csv --preset lin2023 --out results")
    compare.add_argument("--preset", type=str.lower, choices=PRESETS, help="a paper's methods")
    add = _add_truth(compare)
    _add_lines(add)
    add("--repeats", type=int, metavar="N", help="repeat with other folds")
    add("--test", action="append", metavar="FILE", help="train on the other files, and test on this; may be repeated")
    add("--boost", action="store_true", help="also test each family of --test with the others added to training")
    add = _add_learning(compare, add)
    add("--learners", type=split_list, action="extend", metavar="A,B", help="such as logistic, svm or xgboost")
    add("--vectors", action=Pairs, metavar="KIND=NAME", help="a file or gensim name, as in glove=glove-twitter-25")
    add("--smile-config", metavar="FILE", help="openSMILE's config for the features avec13")
    _add_sizes(add)
    add_place(compare.add_argument_group("where it runs").add_argument)
    _add_output(compare)

    agree = add_command("agree", "measure agreement between two codings", "trainer.csv trainee.csv")
    agree.add_argument("files", nargs=2, metavar="FILE", help='codes, tallies or ratings; the second may be "model"')
    agree.add_argument("--target", metavar="COLUMN", help="compare only this rating")
    agree.add_argument("--counts", action="store_true", help="the columns of numbers are tallies, not ratings")
    agree.add_argument("--classes", type=int, choices=(10, 8), help="8 merges questions (QU) and commands (CMD)")
    add_roles(agree.add_argument)
    add_columns(agree.add_argument)
    _add_output(agree)
