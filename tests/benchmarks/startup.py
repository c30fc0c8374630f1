"""From import to the first step, beside importing the dependencies alone."""

import os
import statistics
import subprocess
import sys
import tempfile
import time

DEPENDENCIES = "import numpy, numba, gymnasium, pettingzoo"
FIRST_STEPS = {
    "AEC": "from hearts_env import hearts_v0; env = hearts_v0.env(); env.reset();"
    "env.step(env.last()[0]['action_mask'].argmax())",
    "Tables": "from hearts_env import Tables; tables = Tables(1024);"
    "tables.step(tables.reset().action_mask.argmax(axis=1))",
    "Gymnasium": "import gymnasium; env = gymnasium.make('hearts_env:Hearts-v0');"
    "env.step(env.reset()[0]['action_mask'].argmax())",
}


def seconds(code, cache):
    environment = os.environ | {"NUMBA_CACHE_DIR": cache, "PYTHONDONTWRITEBYTECODE": ""}
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)
    return time.perf_counter() - start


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
    main()
