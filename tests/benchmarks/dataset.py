"""The size of a generated file, and the time and memory of one shuffled pass over it."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

PASS = "import sys, hearts_env\nfor _ in hearts_env.Dataset(sys.argv[1]).batches(4096, 'planes'): 0"


def cost(*arguments):
    process = subprocess.Popen([sys.executable, *arguments], stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return f"{usage.ru_utime + usage.ru_stime:.1f} CPU seconds and {usage.ru_maxrss >> 10} MiB"


def main():
    with tempfile.TemporaryDirectory() as folder:
        for hands in (10, 100_000, 1_000_000):  # the first compiles
            path = Path(folder, f"{hands}.parquet")
            made = cost(
                "-m", "hearts_env", "generate", "advanced", f"--hands={hands}", "--out", path
            )
            size = path.stat().st_size / 1e6
            print(
                f"{hands:,} hands, {size:.1f} MB: made in {made}, read in {cost('-c', PASS, path)}"
            )


if __name__ == "__main__":
    main()
