import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import dyadscope

CODED = Path(__file__).parents[2] / "benchmarks" / "data" / "therapy.csv"


def make_keys(folder):
    from distributed import Security

    folder.mkdir()
    security = Security.temporary()
    (folder / "cert.pem").write_text(security.tls_ca_file)
    (folder / "key.pem").write_text(security.tls_client_key)
    return folder / "cert.pem", folder / "cert.pem", folder / "key.pem"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scheduler": "tcp://203.0.113.7:8786"}, "another computer. Without TLS"),
        ({"scheduler": "203.0.113.7:8786"}, "another computer. Without TLS"),
        ({"scheduler": "tls://127.0.0.1:8786"}, "go together"),
        ({"scheduler": "ws://127.0.0.1:8786"}, "Give an address"),
        ({"scheduler": "127.0.0.1:port"}, "Give an address"),
        ({"scheduler": "tls://127.0.0.1:8786", "tls": ["no.pem"] * 3}, "no such file"),
        ({"slurm": {"partition": "short"}}, "Add --scheduler slurm"),
        ({"workers": 0}, "--workers is 0"),
    ],
)
def test_an_unsafe_or_mistyped_place_is_refused(cohort, tmp_path, dask, monkeypatch, options, message):
    monkeypatch.setattr("dyadscope.api.workers.cluster.Client", lambda *_, **__: pytest.fail("it tried to connect"))
    study = cohort.copy(tmp_path / "study")
    with pytest.raises(dyadscope.InputError, match=message):
        study.run(**options)
    assert study.status().left == 62


def test_a_cluster_with_tls_runs_a_study_and_a_comparison(cohort, tmp_path, dask):
    keys, study = make_keys(tmp_path / "keys"), cohort.copy(tmp_path / "study")
    place = {"scheduler": dask(2, keys).address, "tls": keys}
    study.run(**place)
    assert cohort.to_export(study) == cohort.export

    options = {"features": ["bow", "tfidf"], "learners": ["svm"], "folds": 2, "role": "parent"}
    assert dyadscope.compare(CODED, **place, **options).to_csv() == dyadscope.compare(CODED, **options).to_csv()
    with pytest.raises(dyadscope.InputError, match="three files of --tls"):
        dyadscope.compare(CODED, **options, **place | {"tls": make_keys(tmp_path / "strangers")})


def test_slurm_jobs_run_a_study_over_tls_with_no_web_page(cohort, tmp_path, slurm, until):
    from distributed import Client, Security

    study, seen = cohort.copy(tmp_path / "Kim's 100% study; $HOME"), []

    def look(step, done, total):
        if done < 40 or seen:
            return
        workers = [
            each
            for each in psutil.process_iter(["cmdline", "environ"])
            if "distributed.cli.dask_worker" in (each.info["cmdline"] or ())
            and each.info["environ"].get("SLURM_CONF") == os.environ["SLURM_CONF"]
        ]
        address = next(word for word in workers[0].info["cmdline"] if word.startswith("tls://"))
        ours = {psutil.Process(), *workers, *(child for each in workers for child in each.children())}
        ports = [each.laddr for one in ours for each in one.net_connections("tcp") if each.status == "LISTEN"]
        seen.extend(ports)
        for host, port in ports:
            assert host == "127.0.0.1"
            probe = f"import urllib.request as r; r.urlopen('http://127.0.0.1:{port}/health', timeout=5)"
            assert subprocess.run([sys.executable, "-c", probe], capture_output=True).returncode
        with pytest.raises(OSError, match=r"Timed out|TLS|SSL"):
            Client(address, security=Security.temporary(), timeout=2, set_as_default=False)

    status = study.run(scheduler="slurm", workers=2, slurm={"interface": "lo", "cpus-per-task": "1"}, progress=look)
    assert (status.left, cohort.to_export(study)) == (0, cohort.export)
    assert len(seen) >= 4
    assert not list(study.folder.rglob("*.pem"))
    logs = list(study.folder.rglob("*.log"))
    assert logs
    assert not any("That is number" in log.read_text() for log in logs)
    until(lambda: not subprocess.check_output(["squeue", "--noheader"]))


@pytest.mark.parametrize(
    ("options", "message"),
    [({"partition": "nowhere"}, "Slurm refuses the jobs.*partition"), ({"time": "1\ntouch x"}, "an option of sbatch")],
)
def test_jobs_that_slurm_would_refuse_get_a_message(cohort, tmp_path, slurm, options, message):
    with pytest.raises(dyadscope.InputError, match=message):
        cohort.copy(tmp_path / "study").run(scheduler="slurm", slurm={"interface": "lo", **options})
