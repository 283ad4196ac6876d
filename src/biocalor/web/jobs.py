"""The queue of long jobs. They run one at a time, since each uses every core."""

import atexit
import logging
import secrets
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from datetime import UTC, datetime
from typing import Literal

from pydantic import BaseModel, Field

from biocalor.errors import InputError
from biocalor.jobs.result import Result
from biocalor.web.problems import UNEXPECTED, Refusal
from biocalor.web.worker import Work, Worker

MAX_WAITING = 20
_REMEMBERED = 1000


class Job(BaseModel):
    id: str
    job: str = Field(description="Its command, such as nir train.")
    about: str = Field(description="The name of its model, or of its files.")
    started: datetime
    state: Literal["waiting", "running", "done", "failed", "cancelled"] = "waiting"
    step: str = Field(default="", description="What it is doing now.")
    done: int = 0
    total: int = Field(default=0, description="The pieces in this step, of which `done` are finished; 0 if not known.")
    message: str | None = Field(default=None, description="Why it failed.")
    result: str | None = Field(default=None, description="Once done, the id for /api/results/{id}.")
    model: str | None = Field(default=None, description="Once done, the name under which its model was saved.")

    @property
    def open(self) -> bool:
        return self.state in ("waiting", "running")


Finish = Callable[[Result], tuple[str, str | None]]
"""Keeps a result and its model, and gives the id of the one and the name of the other."""


class Jobs:
    def __init__(self) -> None:
        self._jobs: dict[str, Job] = {}
        self._queue = ThreadPoolExecutor(1, "biocalor jobs")
        self._worker: Worker | None = None
        self._lock = threading.RLock()

    def submit(self, work: Work, about: str, finish: Finish) -> Job:
        with self._lock:
            if sum(job.open for job in self._jobs.values()) >= MAX_WAITING:
                raise Refusal(429, f"{MAX_WAITING} jobs are waiting already. Try again when some have finished.")
            for key in [key for key, job in self._jobs.items() if not job.open][:-_REMEMBERED]:
                del self._jobs[key]
            job = Job(id=secrets.token_hex(12), job=work.job.command, about=about, started=datetime.now(UTC))
            self._jobs[job.id] = job
        self._queue.submit(self._run, job, work, finish)
        return job

    def listed(self) -> list[Job]:
        return list(self._jobs.values())

    def get(self, key: str) -> Job:
        if (job := self._jobs.get(key)) is None:
            raise Refusal(410, "There is no such job. Jobs are forgotten when the server stops; start it again.")
        return job

    def cancel(self, key: str) -> Job:
        with self._lock:
            if (job := self.get(key)).open:
                job.state = "cancelled"
        return job

    def close(self) -> None:
        for key in list(self._jobs):
            self.cancel(key)
        self._queue.shutdown()
        if self._worker:
            self._worker.stop()
            self._worker = None

    def _run(self, job: Job, work: Work, finish: Finish) -> None:
        def listen(step: str, done: int, total: int) -> None:
            with self._lock:
                if not job.open:
                    raise CancelledError
                job.state, job.step, job.done, job.total = "running", step, done, total

        try:
            listen("Starting", 0, 0)
            if not (self._worker and self._worker.alive):
                self._worker = Worker()
                atexit.register(self.close)  # or Python would wait for the worker after a forced stop
            result = self._worker.run(work, listen)
            with self._lock:  # so that a job reported as cancelled has saved nothing
                listen("Finished", 1, 1)
                job.result, job.model = finish(result)
                job.state = "done"
        except CancelledError:
            pass
        except InputError as error:
            job.message, job.state = work.spelling.worded(str(error)), "failed"
        except Exception:
            logging.getLogger("biocalor").exception("A job failed")
            job.message, job.state = UNEXPECTED, "failed"
