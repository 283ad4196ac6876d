import os

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from biocalor import InputError, hhv
from biocalor.cli import main
from biocalor.learning.parallel import cluster, one_blas_thread, parallel_map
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


def test_the_blas_limit_outlasts_the_first_of_two_overlapping_jobs():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2):
        first, second = one_blas_thread(), one_blas_thread()
        first.__enter__(), second.__enter__()
        first.__exit__(None, None, None)
        assert threads() == {1}
        second.__exit__(None, None, None)
        assert threads() == {2}


def test_a_listener_can_stop_the_work():
    def stop(_, done, total):
        if done:
            raise KeyboardInterrupt

    with listening(stop), pytest.raises(KeyboardInterrupt):
        parallel_map(abs, range(50), "Work")


def test_work_goes_to_the_cluster(scheduler):
    with cluster(scheduler):
        assert os.getpid() not in parallel_map(lambda _: os.getpid(), range(4), "Work")


@pytest.mark.parametrize(
    "command",
    [
        "hhv study simulated_lab.csv --repeats 3 --epochs 30",
        "torrefaction train simulated_runs.csv --method forest --preset paper -o out.biocalor",
        "nir study nir_simulated.csv --target ash --folds 3",
        "nir train nir_simulated.csv --target ash --folds 3 -o out.biocalor",
    ],
)
def test_a_cluster_gives_the_local_result(scheduler, command, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    main(["examples", "."])
    printed = []
    for where in ([], ["--scheduler", scheduler]):
        assert main([*command.split(), *where]) == 0
        printed.append(capsys.readouterr().out)
    assert printed[0] == printed[1] != ""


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
