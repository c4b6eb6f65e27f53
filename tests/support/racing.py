"""Real processes that run verbs at the same moment, round after round."""

import multiprocessing
import os
from contextlib import contextmanager

from tests.support.world import World


def processes():
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(
        [
            "xledger.commands.work.maintenance",
            "xledger.ledger.store.hub",
            "psycopg",
            "xledger.projections.reports.validation",
            "pytest",
        ]
    )
    return context


def _serve(pipe, barrier, environment):
    os.environ.clear()
    os.environ.update(environment)
    while job := pipe.recv():
        root, args = job
        barrier.wait()
        pipe.send(World(root).run(*args))


@contextmanager
def racers(count):
    """A function that takes one `(world, args)` for each process, and returns their results."""
    context = processes()
    barrier, pipes = context.Barrier(count), [context.Pipe() for _ in range(count)]
    started = [context.Process(target=_serve, args=(theirs, barrier, dict(os.environ))) for _, theirs in pipes]
    for process in started:
        process.start()

    def race(jobs):
        for (ours, _), (world, args) in zip(pipes, jobs, strict=True):
            ours.send((world.root, args))
        assert all(ours.poll(120) for ours, _ in pipes)
        return [ours.recv() for ours, _ in pipes]

    try:
        yield race
    finally:
        for process in started:
            process.kill()
            process.join()
