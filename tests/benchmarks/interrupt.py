"""How long `hearts eval` takes to exit after Ctrl-C."""

import functools
import signal
import subprocess
import sys
import time

EVALUATIONS = (
    "advanced-v0 --against intermediate",
    "advanced-v0 --against intermediate --episode match --threads 2",
    "search --against advanced-v0 --threads 2",
    "expert-v0 --against advanced-v0",
)
SETTLING_SECONDS = 2
# Run in the background of a shell, this process would pass on its deafness to SIGINT.
LISTEN = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)


def start(arguments, deals):
    command = [sys.executable, "-m", "hearts_env", "eval", *arguments.split(), f"--deals={deals}"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return subprocess.Popen(command, preexec_fn=LISTEN, **quiet)


def seconds_to_exit(process):
    began = time.perf_counter()
    process.wait()
    return time.perf_counter() - began


def main():
    for arguments in EVALUATIONS:
        seconds_to_exit(start(arguments, 2))  # compiles
        start_up = seconds_to_exit(start(arguments, 2))
        process = start(arguments, 10**9)
        time.sleep(start_up + SETTLING_SECONDS)
        assert process.poll() is None
        process.send_signal(signal.SIGINT)
        print(f"{seconds_to_exit(process):.2f} s to stop hearts eval {arguments}")


if __name__ == "__main__":
    main()
