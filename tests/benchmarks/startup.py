"""From import to the first step, beside importing the dependencies alone.

Given the folder of another checkout, it instead times the README's last example here and there.
"""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).parents[2]
DEPENDENCIES = "import numpy, numba, gymnasium, pettingzoo"
FIRST_STEPS = {
    "AEC": "from hearts_env import hearts_v0; env = hearts_v0.env(); env.reset();"
    "env.step(env.last()[0]['action_mask'].argmax())",
    "Tables": "from hearts_env import Tables; tables = Tables(1024);"
    "tables.step(tables.reset().action_mask.argmax(axis=1))",
    "Gymnasium": "import gymnasium; env = gymnasium.make('hearts_env:Hearts-v0');"
    "env.step(env.reset()[0]['action_mask'].argmax())",
}


def seconds(code, cache, checkout=HERE):
    environment = os.environ | {"NUMBA_CACHE_DIR": cache, "PYTHONDONTWRITEBYTECODE": ""}
    environment.pop("NUMBA_BOUNDSCHECK", None)
    start = time.perf_counter()
    command = [sys.executable, "-c", code]  # which imports from the working folder first
    subprocess.run(command, cwd=checkout, env=environment, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def compare_readme_example(other):
    code = re.findall(r"```python\n(.*?)```", (HERE / "README.md").read_text("utf-8"), re.S)[-1]
    times = []
    for checkout in (HERE, other):
        with tempfile.TemporaryDirectory() as cache:
            seconds("from hearts_env import Tables, report", cache, checkout)  # for the bytecode
            times.append([seconds(code, cache, checkout) for _ in range(2)])
        print("{}: cold {:.1f} s, warm {:.1f} s".format(checkout, *times[-1]))
    print(f"Ratios: cold {times[0][0] / times[1][0]:.2f}, warm {times[0][1] / times[1][1]:.2f}")


def main():
    for name, code in FIRST_STEPS.items():
        with tempfile.TemporaryDirectory() as cache:
            seconds(f"{DEPENDENCIES}, hearts_env", cache)  # so that Python has its bytecode
            cold = seconds(code, cache)
            turns = [(seconds(DEPENDENCIES, cache), seconds(code, cache)) for _ in range(5)]
        imports, warm = map(statistics.median, zip(*turns, strict=True))
        print(
            f"{name:10} warm {warm:.2f} s ({warm / imports:.1f}×), "
            f"cold {cold:.1f} s ({cold / imports:.0f}×), the imports alone {imports:.2f} s"
        )


if __name__ == "__main__":
    if sys.argv[1:]:
        compare_readme_example(Path(sys.argv[1]))
    else:
        main()
