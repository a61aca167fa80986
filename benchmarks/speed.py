"""Times the whole `code` command beside RoBERTa-base in torch, and from a cold start. See docs/speed.md."""

import argparse
import csv
import os
import sys
import tempfile
from pathlib import Path
from statistics import median

from common import COMMAND, ROOT, SHARED, load, measure, show


def run_peer(table: Path) -> None:
    """The paper's recipe at its fastest: parent lines only, one sentence each, batched by length.

    Its classifier is untrained, which takes the same time as a trained one.
    """
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    torch.set_num_threads(os.cpu_count() or 1)
    tokenizer = AutoTokenizer.from_pretrained("FacebookAI/roberta-base")
    model = AutoModelForSequenceClassification.from_pretrained("FacebookAI/roberta-base", num_labels=11).eval()
    texts = [row["text"] for rows in load(table).values() for row in rows if row["speaker"] == "parent"]
    encoded = sorted(tokenizer(texts)["input_ids"], key=len)
    with torch.inference_mode():
        for start in range(0, len(encoded), 64):
            batch = tokenizer.pad({"input_ids": encoded[start : start + 64]}, return_tensors="pt")
            print(*model(**batch).logits.argmax(dim=-1).tolist())


def write_lines(path: Path, copies: int) -> int:
    """Real play with no codes. Each further copy has a word added to its longer lines, so that none is a repeat."""
    rows = [row for each in load(SHARED / "play" / "speech-acts.csv").values() for row in each]
    endings = ["", " too", " now", " here", " again", " then", " there", " today", " first", " next"]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(("conversation", "speaker", "text"))
        for copy, ending in enumerate(endings[:copies]):
            for row in rows:
                text = row["text"][:-1] + ending * (" " in row["text"]) + row["text"][-1:]
                writer.writerow((f"{row['conversation']}-{copy}", row["speaker"], text))
    return len(rows) * copies


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", type=Path, help=argparse.SUPPRESS)
    if table := parser.parse_args().peer:
        run_peer(table)
        return

    def repeat(command: list[str], times: int = 5) -> tuple[float, float]:
        seconds, megabytes = zip(*(measure(command) for _ in range(times)), strict=True)
        return median(seconds), max(megabytes)

    print(f"Whole commands, on {os.cpu_count()} cores; the median of 5 runs, or of 1 for the slow ones")
    example = str(ROOT / "examples" / "play.txt")
    show("--help", f"{repeat([*COMMAND, '--help'])[0]:.2f} s")
    seconds, megabytes = repeat([*COMMAND, "code", example])
    show(
        "One five-minute transcript",
        f"{seconds:.2f} s, {megabytes:.0f} MB",
        "1 s, 300 MB",
        seconds < 1 and megabytes < 300,
    )
    python = [sys.executable, "-c", "import sys, dyadscope; dyadscope.code(sys.argv[1]).to_frame()"]
    show("The same from Python, to a DataFrame", "{:.2f} s, {:.0f} MB".format(*repeat([*python, example])))
    with tempfile.TemporaryDirectory() as folder:
        table, large = Path(folder) / "lines.csv", Path(folder) / "large.csv"
        lines, more = write_lines(table, 1), write_lines(large, 10)
        ours, megabytes = repeat([*COMMAND, "code", str(table), "--format", "csv"])
        show(f"{lines:,} lines: cut, coded and written", f"{ours:.2f} s, {megabytes:.0f} MB")
        show("The same from Python, to a DataFrame", "{:.2f} s, {:.0f} MB".format(*repeat([*python, str(table)], 1)))
        peer, megabytes = repeat([sys.executable, __file__, "--peer", str(table)], 1)
        show("RoBERTa-base on their parent lines alone", f"{peer:.1f} s, {megabytes:.0f} MB")
        show("Lines a second, ours over RoBERTa's", f"{peer / ours:.1f}", ">= 15", peer / ours >= 15)
        show(
            f"{more:,} lines",
            "{:.1f} s, {:.0f} MB".format(*repeat([*COMMAND, "code", str(large), "--format", "csv"], 1)),
        )


if __name__ == "__main__":
    main()
