"""Where a study's jobs run: in this process, or in several on this computer."""

from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait

from dyadscope.api.study.running import Job, Outcome, Settings, to_jobs, work
from dyadscope.models.runtime import THREADS
from dyadscope.speech.progress import Progress
from dyadscope.store.database import Database

_FEW = 40


def _as_done(executor: Executor, jobs: Iterator[Job], most: int) -> Iterator[tuple[Job, Outcome]]:
    """Only a few jobs are loaded at a time, so memory does not grow with the study."""
    running: dict[Future[Outcome], Job] = {}
    while True:
        while len(running) < most and (job := next(jobs, None)):
            running[executor.submit(work, job)] = job
        if not running:
            return
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            yield running.pop(future), future.result()


def run_jobs(
    database: Database, ids: list[int], settings: Settings, workers: int | None, progress: Progress
) -> Iterator[tuple[Job, Outcome]]:
    """By default a recording gets every core, and many transcripts get a process for each."""
    jobs = to_jobs(database, ids, settings)
    if workers is None and len(ids) > _FEW:
        typed = {id for (id,) in database.query("SELECT id FROM conversations WHERE NOT heard")}
        if len(quick := [id for id in ids if id in typed]) > _FEW:
            yield from run_jobs(database, quick, settings, THREADS, progress)
            jobs = to_jobs(database, [id for id in ids if id not in typed], settings)
    if workers is None:
        yield from ((job, work(job, progress)) for job in jobs)
        return
    from joblib.externals.loky import ProcessPoolExecutor

    threads = str(max(THREADS // max(workers, 2), 1))
    limits = dict.fromkeys(
        ("DYADSCOPE_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"), threads
    )
    executor = ProcessPoolExecutor(workers, env=limits)
    try:
        yield from _as_done(executor, jobs, 3 * workers)
    finally:
        executor.shutdown(kill_workers=True)
