"""Time and memory as the tables and the deals grow."""

import time
import tracemalloc

from hearts_env import Tables, evaluate


def peak_bytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def play(n, steps):
    """Seconds spent stepping `n` tables into reused buffers."""
    tables, spent = Tables(n, seed=0), 0.0
    step = tables.reset()
    for _ in range(steps):
        actions = step.action_mask.argmax(axis=1)
        start = time.perf_counter()
        tables.step(actions, out=step)
        spent += time.perf_counter() - start
    return spent


def main():
    play(1, 1)
    for n in (1024, 4096, 16_384, 65_536, 262_144):
        steps = max(64, 2**22 // n)
        nanoseconds = play(n, steps) / (n * steps) * 1e9
        size = peak_bytes(lambda n=n: play(n, 1)) / n
        print(f"{n:9,} tables: {nanoseconds:4.0f} ns a step, at most {size:,.0f} bytes a table")
    evaluate("advanced-v0", "intermediate", deals=1)
    for deals in (20_000, 200_000):
        start = time.perf_counter()
        peak = peak_bytes(lambda deals=deals: evaluate("advanced-v0", "intermediate", deals))
        print(f"{deals:9,} deals: {time.perf_counter() - start:.2f} s, {peak / 2**20:.1f} MiB")


if __name__ == "__main__":
    main()
