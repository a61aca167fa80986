"""Whatever is killed, and whenever, the export ends up that of an undisturbed run."""

import os
import signal
import subprocess
import sys
import time
from random import Random

import psutil
import pytest

import dyadscope
from dyadscope.api.workers.local import start_processes
from dyadscope.api.workers.pool import LostError

RUN = (sys.executable, "-m", "dyadscope", "study", "run")


def find_workers(coordinator):
    return [each for each in coordinator.children() if "LokyProcess" in " ".join(each.cmdline())]


def reach_moment(study, until, random):
    """Some way into what is left, and at any point of a job or a write."""
    left = study.status().left - random.randint(1, 15)
    until(lambda: study.status().left <= left)
    time.sleep(random.random() / 20)


@pytest.mark.parametrize("seed", [0, 1])
def test_killing_local_workers_and_their_coordinator(cohort, tmp_path, start, until, seed):
    study, random = cohort.copy(tmp_path / "study"), Random(seed)
    coordinator = start(*RUN, study.folder, "--workers", 2)
    reach_moment(study, until, random)
    workers = find_workers(coordinator)
    coordinator.kill()
    coordinator.wait()
    assert len(workers) == 2
    until(lambda: not any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in workers))

    coordinator = start(*RUN, study.folder, "--workers", 2)
    reach_moment(study, until, random)
    random.choice(find_workers(coordinator)).kill()
    assert study.status().left
    coordinator.wait(120)
    assert cohort.to_export(study) == cohort.export


def test_killing_a_dask_worker_and_the_coordinator(cohort, tmp_path, start, until, dask):
    study, random, cluster = cohort.copy(tmp_path / "study"), Random(2), dask(2)
    coordinator = start(*RUN, study.folder, "--scheduler", cluster.address)
    reach_moment(study, until, random)
    random.choice(cluster.workers).kill()
    reach_moment(study, until, random)
    coordinator.kill()
    coordinator.wait()
    assert study.status().left
    study.run(scheduler=cluster.address)
    assert cohort.to_export(study) == cohort.export


def test_a_lost_scheduler_stops_the_run_and_fails_no_conversation(cohort, tmp_path, until, dask):
    study, cluster = cohort.copy(tmp_path / "study"), dask(1)
    with pytest.raises(dyadscope.InputError, match="no longer answers"):
        study.run(scheduler=cluster.address, progress=lambda step, done, total: done > 2 and cluster.scheduler.kill())
    assert not study.status().failed
    study.run()
    assert cohort.to_export(study) == cohort.export


def test_an_item_that_kills_its_worker_stops_no_other():
    with start_processes(2, 1) as pool:
        results = dict(pool.as_done(lambda number: os._exit(1) if number == 3 else -number, range(8)))
    assert isinstance(results.pop(3), LostError)
    assert results == {number: -number for number in (0, 1, 2, 4, 5, 6, 7)}


def test_a_rerun_does_only_what_changed(write, tmp_path):
    files = [write(f"Child: Look.\nMom: You built {number} towers.\n", f"in/{number}.txt") for number in range(3)]
    study = dyadscope.Study(tmp_path / "study")

    def count_done(**options):
        steps = []
        study.run(progress=lambda *step: steps.append(step), **options)
        return sum(step[0] == "Conversations" for step in steps)

    study.add(*files)
    assert (study.status().left, count_done(), count_done()) == (3, 3, 0)
    files[0].write_text("Child: Look.\nMom: Nice tower!\n")
    files[1].touch()
    assert (study.status().left, count_done()) == (2, 1)
    assert "Nice tower!" in "".join(study.stream_csv())
    assert study.add(*files)[:3] == (0, 0, 3)
    assert (count_done(goals={"lp": 8}), count_done(goals={"lp": 8}), count_done(speech_model="base")) == (3, 0, 0)


def test_a_streamed_export_equals_the_whole_one(cohort, tmp_path):
    study = cohort.copy(tmp_path / "study")
    study.export().write(tmp_path / "whole.csv")
    assert study.write_csv(tmp_path / "streamed.csv").read_bytes() == (tmp_path / "whole.csv").read_bytes()


def test_a_changed_file_is_read_as_before_and_under_its_own_name(write, tmp_path):
    table = "Who,Line\nAna,Look.\nBo,{}\n"
    one, _ = (write(table.format("Nice tower!"), f"in/{site}/visit.csv") for site in "ab")
    study = dyadscope.Study(tmp_path / "study")
    study.add(tmp_path / "in", roles={"Ana": "child", "Bo": "parent"}, columns={"speaker": "Who", "text": "Line"})
    study.run()
    one.write_text(table.format("Put it down."))
    assert study.run() == (2, {}, 0)
    rows = study.export().to_frame().query("role == 'parent'")
    assert rows[["conversation", "text"]].values.tolist() == [["a/visit", "Put it down."], ["b/visit", "Nice tower!"]]


def test_a_file_that_cannot_be_read_is_listed_until_it_can(write, tmp_path):
    write("Child: Look.\nMom: Nice tower!\n", "in/good.txt")
    bad, study = write("", "in/bad.txt"), dyadscope.Study(tmp_path / "study")
    study.add(tmp_path / "in")
    assert study.run() == (1, {str(bad.resolve()): "the file is empty."}, 0)
    bad.write_text("Child: Look.\nMom: Nice road!\n")
    study.add(bad)
    assert study.run() == (2, {}, 0)
    bad.write_text("")
    assert list(study.run().failed) == [str(bad.resolve())]
    assert "Nice road!" in "".join(study.stream_csv())


@pytest.mark.skipif(os.name == "nt", reason="Windows has no process groups to signal")
def test_ctrl_c_stops_the_workers_with_one_line(cohort, tmp_path, start, until):
    study = cohort.copy(tmp_path / "study")
    coordinator = start(*RUN, study.folder, "--workers", 2, stderr=subprocess.PIPE, text=True, start_new_session=True)
    reach_moment(study, until, Random(3))
    os.killpg(coordinator.pid, signal.SIGINT)
    assert coordinator.communicate()[1].splitlines()[-1:] == ["dyadscope: stopped. Run it again to go on from here."]
    assert coordinator.returncode == 130
