"""The peak memory of a process or a command."""

import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil


def peak_so_far(process):
    """Linux keeps a process's peak, and misses none. Elsewhere this is its size now, so ask often."""
    with suppress(OSError):
        for line in Path(f"/proc/{process.pid}/status").read_text().splitlines():
            if line.startswith("VmHWM:"):
                return int(line.split()[1]) * 1024
    return process.memory_info().rss


def _peak_of_family(pid, has_ended):
    """The import of a large input is two processes. The pages that they share are counted twice."""
    peak = 0
    while not has_ended.wait(0.1):
        with suppress(psutil.Error):
            family = [parent := psutil.Process(pid), *parent.children(recursive=True)]
            peak = max(peak, sum(each.memory_info().rss for each in family), *map(peak_so_far, family))
    return peak


def measured_run(command, **options):
    """Seconds, peak memory, and what the command wrote to standard error.

    `ru_maxrss` would not do: a child starts with the peak of the benchmark itself as its own.
    """
    began, has_ended = time.perf_counter(), threading.Event()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options)
    with ThreadPoolExecutor() as pool:
        peak = pool.submit(_peak_of_family, process.pid, has_ended)
        try:
            _, said = process.communicate()
            seconds = time.perf_counter() - began
        finally:
            has_ended.set()
    assert process.returncode == 0, said
    return seconds, peak.result(), said
