"""Spreads operators over processes."""

import gc
import os
import signal
from collections.abc import Generator, Sequence

from ascendlint.closure import closure
from ascendlint.engine.analyse import Analysis, describe
from ascendlint.engine.remember import analyse_and_remember
from ascendlint.engine.result import Failure
from ascendlint.engine.sweeper import Sweeper
from ascendlint.engine.targets import Target
from ascendlint.project import Project
from ascendlint.syntax.nesting import room_to_recurse

Task = tuple[int, str]  # the index of a target, and the folder of one of its operators
Done = tuple[int, Analysis]

_FILES_WORTH_A_WORKER = 50  # with fewer, starting the process costs more than it saves

_worker_targets: list[Target] = []
_sweeper = Sweeper()


def analyse_all(
    targets: Sequence[Target], tasks: Sequence[Task], jobs: int | None
) -> Generator[Done, None, None]:
    """Each task's analysis with the index of its target, as they finish."""
    jobs = jobs or _worthwhile_jobs(targets, tasks)
    if min(jobs, len(tasks)) <= 1:
        for index, folder in tasks:
            yield index, _analyse(targets[index], folder)
        return
    # A large operator that came last would leave the other cores idle. Neighbours of about one size
    # stay together, since they share headers that a worker has parsed.
    tasks = sorted(tasks, key=lambda task: -_size(targets[task[0]].project, task[1]).bit_length())
    while tasks:
        lost = yield from _until_a_worker_dies(targets, tasks, jobs)
        # Only those that were handed out can be to blame. Each gets a process of its own.
        handed_out = 2 * jobs + 1
        suspects, tasks = lost[:handed_out], lost[handed_out:]
        for index, folder in suspects:
            if (yield from _until_a_worker_dies(targets, [(index, folder)], 1)):
                yield index, _failed(folder, "its process died, perhaps for lack of memory")


def _worthwhile_jobs(targets: Sequence[Target], tasks: Sequence[Task]) -> int:
    files = sum(len(targets[index].project.operator(folder).files) for index, folder in tasks)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, min(cores or 1, files // _FILES_WORTH_A_WORKER))


def _size(project: Project, folder: str) -> int:
    """In files, with those that it includes."""
    return len(closure(project.operator(folder).files, project.includes.included))


def _until_a_worker_dies(
    targets: Sequence[Target], tasks: Sequence[Task], jobs: int
) -> Generator[Done, None, list[Task]]:
    """Returns the tasks that were not finished."""
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, as_completed  # slow to load

    left = dict.fromkeys(tasks)
    pool = ProcessPoolExecutor(min(jobs, len(tasks)), None, _start_worker, (targets,))
    try:
        futures = {pool.submit(_work, *task): task for task in tasks}
        for future in as_completed(futures):
            index, folder = futures[future]
            if not isinstance(error := future.exception(), BrokenExecutor):
                del left[index, folder]
                yield index, _failed(folder, describe(error)) if error else future.result()
    except BrokenExecutor:  # before all were submitted
        pass
    finally:
        pool.shutdown(cancel_futures=True)
    return list(left)


def _failed(folder: str, reason: str) -> Analysis:
    return Analysis(failures=[Failure(folder, "a worker", reason)], folder=folder)


def _start_worker(targets: Sequence[Target]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends a worker at once, with no traceback
    _end_with_parent()
    _worker_targets[:] = targets
    gc.freeze()  # a collection would write to, and so copy, the pages shared with the parent


def _end_with_parent() -> None:
    """A parent that is killed cannot shut its pool down, and a worker would wait for ever."""
    import multiprocessing
    import threading

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _work(index: int, folder: str) -> Analysis:
    with room_to_recurse():
        return _analyse(_worker_targets[index], folder)


def _analyse(target: Target, folder: str) -> Analysis:
    _sweeper.sweep_if_grown()
    return analyse_and_remember(target, folder)
