"""Each command's time and peak memory on simulated cohorts of two sizes, as users run it. Linux."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from threading import Event, Thread

import psutil

from app.prediction.request import EXAMPLE
from tests.support.running import PSACAST, psacast

COMMANDS = {
    "--help": "--help",
    "predict, one man": "predict man.json",
    "simulate": "simulate written --patients {men} --force",
    "check": "check cohort",
    "predict, a cohort": "predict cohort --at 3 --out risks.csv",
    "fit": "fit cohort --out model.safetensors --force",
    "regimes": "regimes cohort",
    "validate": "validate cohort --train train",
    "salvage-effect": "salvage-effect cohort",
}
_QUICK_SECONDS, _QUICK_RUNS = 2, 3


def tree_memory(root: psutil.Process) -> int:
    """Add up the bytes of a process and its descendants, counting a shared page once."""
    total = 0
    with suppress(psutil.Error):
        for process in (root, *root.children(recursive=True)):
            total += process.memory_full_info().pss
    return total


def measure(command: str, folder: Path) -> tuple[float, float, float]:
    """Give a command's seconds, CPU seconds and peak GB. The tree is sampled 5 times a second."""
    samples, ended = [0], Event()

    def watch(root: psutil.Process) -> None:
        while not ended.wait(0.2):
            samples.append(tree_memory(root))

    with (folder / "log").open("w") as log:
        started = time.perf_counter()
        process = subprocess.Popen([PSACAST, *command.split()], cwd=folder, stdout=log, stderr=log)
        Thread(target=watch, args=[psutil.Process(process.pid)]).start()
        try:
            _, status, usage = os.wait4(process.pid, 0)
        finally:
            ended.set()
    seconds = time.perf_counter() - started
    if status:
        raise SystemExit(f"psacast {command} failed:\n{(folder / 'log').read_text()}")
    return seconds, usage.ru_utime + usage.ru_stime, max(*samples, usage.ru_maxrss * 1024) / 1e9


def typical(command: str, folder: Path) -> tuple[float, float, float]:
    """Measure a command once or, if it is quick, take the middle of three runs."""
    runs = [measure(command, folder)]
    if runs[0][0] < _QUICK_SECONDS:
        runs += [measure(command, folder) for _ in range(_QUICK_RUNS - 1)]
    return sorted(runs)[len(runs) // 2]


def prepare(folder: Path, men: int) -> Path:
    """Write a cohort, a training cohort and one man's request, and fill the compile cache."""
    for seed, name in enumerate(("cohort", "train"), 1):
        psacast("simulate", folder / name, "--patients", men, "--seed", seed)
    (folder / "man.json").write_text(json.dumps(EXAMPLE))
    too_short = ("--tune", 30, "--draws", 20, "--attempts", 1)
    psacast("fit", folder / "cohort", "--out", folder / "model", *too_short, status=1)
    return folder


def main() -> None:
    """Print a row for each command as it ends."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--patients", type=int, nargs=2, default=[2400, 24_000])
    parser.add_argument("--skip", nargs="+", default=[], choices=COMMANDS, metavar="COMMAND")
    args = parser.parse_args()
    sizes = " | ".join(f"{men:,} men: seconds (CPU) | Peak GB" for men in args.patients)
    print(f"| Command | {sizes} | Ratio of seconds |\n" + "| --- " * 6 + "|")
    with tempfile.TemporaryDirectory() as top:
        folders = {men: prepare(Path(top, str(men)), men) for men in args.patients}
        for name, command in COMMANDS.items():
            if name not in args.skip:
                found = [typical(command.format(men=men), at) for men, at in folders.items()]
                cells = " | ".join(f"{s:.2f} ({cpu:.2f}) | {gb:.2f}" for s, cpu, gb in found)
                print(f"| {name} | {cells} | {found[-1][0] / found[0][0]:.1f} |", flush=True)


if __name__ == "__main__":
    main()
