"""How much sooner an evaluation ends when a slow text policy is asked several things at once."""

import time

from hearts_env import TextPolicy, evaluate

SECONDS_A_CALL, DEALS = 0.05, 10


def stand_in(prompt):
    time.sleep(SECONDS_A_CALL)
    return prompt.split()[-1]  # the last legal card


def seconds(concurrency, deals=DEALS):
    began = time.perf_counter()
    evaluate(TextPolicy(stand_in, concurrency), "advanced", deals)
    return time.perf_counter() - began


def main():
    seconds(8, deals=1)  # compiles
    one, eight = seconds(1), seconds(8)
    print(f"{DEALS} deals: {one:.1f} s one at a time, {eight:.1f} s with 8: {one / eight:.1f}×")


if __name__ == "__main__":
    main()
