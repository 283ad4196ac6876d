import os
from functools import partial

import pytest
from threadpoolctl import threadpool_info

from biocalor import InputError, hhv
from biocalor.learning.parallel import cluster, parallel_map
from biocalor.progress import listening

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def scheduler():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as local:
        yield local.scheduler_address


def test_results_keep_their_order_and_blas_keeps_to_one_thread():
    seen = []
    with listening(lambda *step: seen.append(step)):
        found = parallel_map(
            lambda n: (n, {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}),
            range(5),
            "Work",
        )
    assert found == [(n, {1}) for n in range(5)]
    assert seen[-1] == ("Work", 5, 5)


def test_a_listener_can_stop_the_work():
    def stop(_, done, total):
        if done:
            raise KeyboardInterrupt

    with listening(stop), pytest.raises(KeyboardInterrupt):
        parallel_map(abs, range(50), "Work")


def test_a_study_on_a_cluster_equals_the_local_one(scheduler, example):
    study = partial(hhv.study.run, example("simulated_lab.csv"), repeats=3, network={"epochs": 30})
    with cluster(scheduler):
        assert os.getpid() not in parallel_map(lambda _: os.getpid(), range(4), "Work")
        remote = study()
    assert remote.tables["sweeps"].equals(study().tables["sweeps"])


def test_a_killed_worker_changes_nothing(scheduler, example, tmp_path):
    def train(seed):
        if seed == 2 and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os._exit(1)
        return hhv.train(path, method="network", network={"epochs": 30, "seed": seed}).model.checksum

    path = example("simulated_lab.csv")
    with cluster(scheduler):
        remote = parallel_map(train, range(6), "Work")
    assert (tmp_path / "killed").exists()
    assert remote == [train(seed) for seed in range(6)]


def test_a_bad_address_is_a_plain_message():
    with pytest.raises(InputError, match="No Dask scheduler"), cluster("nonsense://"):
        pass
