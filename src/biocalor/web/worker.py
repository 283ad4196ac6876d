"""The process that runs long jobs, so that they share no interpreter lock with the server and can be stopped."""

import multiprocessing
import os
import pickle
import signal
import threading
import traceback
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from biocalor.errors import InputError
from biocalor.jobs.definition import Job
from biocalor.jobs.result import Result
from biocalor.options import Spelling, spelled
from biocalor.progress import Listener, listening
from biocalor.web.problems import OUT_OF_MEMORY, UNEXPECTED

Pipe = Any
"""An end of a multiprocessing pipe, whose class differs between systems."""


@dataclass(frozen=True)
class Work:
    job: Job[...]
    arguments: dict[str, Any]
    spelling: Spelling

    def __call__(self) -> Result:
        with spelled(self.spelling):
            return self.job.run(**self.arguments)


class Worker:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, far = context.Pipe()
        watched, self._lifeline = context.Pipe(duplex=False)
        self._process = context.Process(target=_serve, args=(far, watched), name="biocalor jobs")
        self._process.start()
        far.close()
        watched.close()

    @property
    def alive(self) -> bool:
        return self._process.is_alive()

    def run(self, work: Work, listener: Listener) -> Result:
        """A job's result. ``listener`` is called several times a second, and stops the job by raising."""
        step: Any = ("Starting", 0, 0)
        try:
            self._pipe.send(work)
            while True:
                listener(*step)
                kind, content = self._pipe.recv() if self._pipe.poll(0.1) else ("progress", step)
                if kind != "progress":
                    break
                step = content
        except (EOFError, OSError) as error:
            self.stop()
            raise InputError("The job's process ended early, most often for lack of memory.") from error
        except BaseException:
            self._lifeline.close()
            self.stop()
            raise
        if kind == "error":
            raise InputError(content)
        return content

    def stop(self) -> None:
        self._pipe.close()
        self._process.join(2)
        self._lifeline.close()
        self._process.join(1)
        self._process.kill()
        self._process.join()


def _serve(pipe: Pipe, lifeline: Pipe) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the server's to handle
    os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")  # joblib tidies up after a cancel, and says so
    if hasattr(os, "nice"):
        os.nice(15)
    threading.Thread(target=_end_with, args=(lifeline,), daemon=True).start()
    with suppress(EOFError, OSError):
        while True:
            work = pipe.recv()
            with listening(lambda *step: pipe.send(("progress", step))):
                pipe.send_bytes(_outcome(work))


def _outcome(work: Work) -> bytes:
    try:
        return pickle.dumps(("result", work()))
    except InputError as error:
        message = str(error)
    except MemoryError:
        message = OUT_OF_MEMORY
    except Exception:
        traceback.print_exc()
        message = UNEXPECTED
    return pickle.dumps(("error", message))


def _end_with(lifeline: Pipe) -> None:
    """When the server cancels, or dies, end at once and take the job's own processes along."""
    with suppress(EOFError, OSError):
        lifeline.recv()
    for child in multiprocessing.active_children():
        child.terminate()
    os._exit(0)
