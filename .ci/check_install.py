"""Installs the committed project for this Python, as a wheel and from its git URL, and uses it outside the checkout."""

import os
import shutil
import subprocess
import sys
import tempfile
import urllib.request
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def use(scripts: Path, folder: Path) -> None:
    command = str(scripts / "dyadscope")
    for name, file, expected in (("code", "play.txt", "Goals met"), ("emotion", "twins.txt", "Warmth")):
        shutil.copy(ROOT / "examples" / file, folder)
        subprocess.run([command, name, file, "--out", "report.html"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        assert expected in (folder / "report.html").read_text(encoding="utf-8")
    line = [command, "review", "study", "--no-browser"]
    with subprocess.Popen(line, cwd=folder, stdout=subprocess.PIPE, text=True) as app:
        try:
            link = app.stdout.readline().strip()
            for path, body in (("/", None), ("/static/app.js", None), ("/api/add_example", b"{}")):
                assert urllib.request.urlopen(link.replace("/?", f"{path}?"), body, timeout=60).read()
        finally:
            app.kill()


def main() -> None:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        venv.create(folder / "venv", with_pip=True, symlinks=os.name != "nt")
        scripts = folder / "venv" / ("Scripts" if os.name == "nt" else "bin")

        def pip(*arguments: str | Path) -> str:
            line = [scripts / "python", "-m", "pip", "--disable-pip-version-check", *arguments]
            return subprocess.check_output(line, cwd=folder, text=True)

        pip("wheel", "--no-deps", ROOT)
        pip("install", "--no-compile", *folder.glob("dyadscope-*.whl"))
        assert "torch" not in pip("list")
        use(scripts, folder)
        pip("install", "--force-reinstall", "--no-deps", f"git+{ROOT.as_uri()}")
        use(scripts, folder)
    print(f"The wheel and the git URL work on Python {sys.version.split()[0]}.")


if __name__ == "__main__":
    main()
