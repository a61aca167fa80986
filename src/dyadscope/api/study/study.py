"""`Study`: add files to a study, run it, and export it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from dyadscope.api.batch import AnyPath, Input
from dyadscope.api.study import running, sources
from dyadscope.api.study.analysis import METHODS
from dyadscope.api.study.deleting import Deleted, delete
from dyadscope.api.study.workers import Crew
from dyadscope.api.workers.place import Place
from dyadscope.conversation import InputError
from dyadscope.methods.dpics.goals import Goals
from dyadscope.speech.progress import Progress, quiet
from dyadscope.store.database import Database

if TYPE_CHECKING:
    from dyadscope.api.result import Result
    from dyadscope.report.document import Report


class Added(NamedTuple):
    added: int
    updated: int
    unchanged: int
    failures: list[InputError]


class Status(NamedTuple):
    """`failed` has the reason for each conversation that could not be done, and each file that could not be read."""

    done: int
    failed: dict[str, str]
    left: int


class Study:
    """A folder with one database. It is made on first use, unless `create` is off. See docs/study.md."""

    def __init__(self, folder: AnyPath, *, create: bool = True) -> None:
        self.folder = Path(folder).expanduser().resolve()
        self.database = Database(self.folder, create=create)

    def add(
        self,
        *files: Input,
        details: AnyPath | None = None,
        method: str | None = None,
        roles: Mapping[str, str] | None = None,
        columns: Mapping[str, str] | None = None,
        progress: Progress = quiet,
    ) -> Added:
        """A file that was added before is brought up to date, around whatever a person did to it."""
        from dyadscope.api.corpus import Reader
        from dyadscope.api.study.adding import add_files

        if method not in (None, *METHODS):
            raise InputError(f'the method "{method}" is unknown. Use one of: {", ".join(METHODS)}.')
        outcomes, failures = add_files(self.database, files, Reader(details, roles, columns), method, progress)
        return Added(outcomes["added"], outcomes["updated"], outcomes["unchanged"], failures)

    def run(
        self,
        *,
        workers: int | None = None,
        scheduler: str | None = None,
        tls: Sequence[AnyPath] = (),
        slurm: Mapping[str, str] | None = None,
        retry: bool = False,
        speech_model: str | None = None,
        goals: Mapping[str, float | str] | None = None,
        models: AnyPath | None = None,
        progress: Progress = quiet,
    ) -> Status:
        """Do what is new or has changed. `speech_model` and `goals` are kept. `retry` includes what failed.

        The first four options say where the work runs; see docs/cohorts.md.
        """
        place = Place(workers, scheduler, tls, slurm)
        if goals:
            Goals.from_mapping(goals)
            self.database.set_setting("goals", dict(goals))
        if speech_model:
            self.database.set_setting("speech_model", speech_model)
        if changed := list(sources.find_changed(self.database)):
            from dyadscope.api.study.adding import read_again

            read_again(self.database, changed, progress)
        settings = running.Settings.from_study(self.database, str(models) if models else None)
        left = running.find_left(self.database, settings, retry=retry)
        with ExitStack() as stack:
            crew = Crew(self.database, place, stack, progress)
            while left:
                again, done = [], 0
                for lot in stack.enter_context(closing(crew.run(left, settings))):
                    again += running.record(self.database, lot)
                    done += len(lot)
                    progress("Conversations", done, len(left))
                left = again
            if self.database.query("SELECT 1 FROM conversations WHERE method = 'personae' LIMIT 1"):
                from dyadscope.api.study.therapy import update_personae

                update_personae(
                    self.database, models=models, progress=progress, mapper=crew.map if place.is_chosen else None
                )
        return self.status()

    def status(self) -> Status:
        left = set(running.find_left(self.database, running.Settings.from_study(self.database), retry=False))
        left |= {each.id for each in sources.find_changed(self.database)}
        sql = f"SELECT id, name, {running.PROBLEM} FROM conversations ORDER BY name_key"
        rows = [row for row in self.database.query(sql) if row[0] not in left]
        failed = {name: problem for _, name, problem in rows if problem}
        unreadable = {str(path): why for path, why in sources.find_unreadable(self.database).items()}
        return Status(len(rows) - len(failed), failed | unreadable, len(left))

    def export(self) -> Result:
        """Every conversation with its codes and sheets, to write in any format."""
        from dyadscope.api.study.exporting import to_result

        return to_result(self.database)

    def export_table(self, name: str) -> Report:
        """One of: emotion, personae, ratings, visits, details and history."""
        from dyadscope.api.study.exporting import to_table
        from dyadscope.report.document import Report

        table = to_table(self.database, name)
        table.title, table.brief = name.capitalize(), True
        return Report(self.folder.name, [f"{len(list(table.rows))} row(s)."], table, [table], [self.database.path])

    def stream_csv(self) -> Iterator[str]:
        """The utterance table, a conversation at a time, for a study too large to hold at once."""
        from dyadscope.api.study.exporting import stream_csv

        return stream_csv(self.database)

    def write_csv(self, path: AnyPath) -> Path:
        """The same, to a file."""
        from dyadscope.api.study.exporting import write_csv

        return write_csv(self.database, Path(path).expanduser())

    def delete_family(self, family: str) -> Deleted:
        """Its conversations, history, visits and uploads go for good."""
        return delete(self.database, family=family)
