import http.client
import socket
import sys
from urllib.parse import urlsplit

import pytest
import requests

import dyadscope


def test_only_the_apps_own_page_gets_in(study, serve):
    app = serve(study.folder)
    assert requests.get(app.link).status_code == 200
    for path in ("/", "/static/app.js", "/media/1", "/export/csv", "/nothing"):
        url = app.to_url(path)
        assert requests.get(url.partition("?")[0]).status_code == 403
        assert requests.get(url + "é").status_code == 403
        for headers in ({"Host": "evil.example"}, {"Origin": "http://127.0.0.1:1"}, {"Sec-Fetch-Site": "cross-site"}):
            assert requests.get(url, headers=headers).status_code == 403
    for path in ("/media/1", "/media/..%2Fstudy.sqlite", "/static/..%2Froutes.py"):
        assert requests.get(app.to_url(path)).status_code == 404
    assert app.call("export", kind="csv", id=None).status_code == 400
    if sys.platform == "linux":
        with pytest.raises(ConnectionError):
            socket.create_connection(("127.0.0.2", urlsplit(app.link).port))


def test_a_saved_edit_survives_a_kill_and_the_log_has_no_words(study, serve):
    app = serve(study.folder)
    view = app.call("open", id=1).json()
    assert app.call("edit", id=1, revision=view["revision"], action="words", key=0, text=["zebra"]).status_code == 500
    assert app.call("edit", id=1, revision=view["revision"], action="code", key=2, label="UP", who="Kim").ok
    app.process.kill()
    assert "zebra" not in app.process.stderr.read()
    assert dyadscope.Study(study.folder).export().to_frame().loc[2, ["code", "coder"]].tolist() == ["UP", "Kim"]


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process's files")
def test_a_full_disk_gives_a_message_and_leaves_the_study_sound(study, serve):
    import resource

    app, before = serve(study.folder), study.export().to_csv()
    revision = app.call("open", id=1).json()["revision"]
    resource.prlimit(
        app.process.pid, resource.RLIMIT_FSIZE, (study.database.path.stat().st_size, resource.RLIM_INFINITY)
    )
    refused = app.call("edit", id=1, revision=revision, action="words", key=0, text="more " * 30_000)
    assert (refused.status_code, "disk is full" in refused.json()["problem"]) == (507, True)
    assert requests.post(app.to_url("/upload") + "&name=a.wav", data=bytes(400_000)).status_code == 507
    assert study.database.query("PRAGMA integrity_check")[0][0] == "ok"
    assert (study.export().to_csv(), list((study.folder / "media").iterdir())) == (before, [])
    resource.prlimit(app.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    assert app.call("edit", id=1, revision=revision, action="code", key=2, label="UP").ok


def test_an_upload_past_the_limit_is_refused_at_once(study, serve):
    address = urlsplit(serve(study.folder).to_url("/upload"))
    connection = http.client.HTTPConnection(address.netloc, timeout=30)
    connection.request("POST", f"/upload?{address.query}&name=a.mp4", headers={"Content-Length": str(10**12)})
    assert b"40 GB" in connection.getresponse().read()
