import pytest

from hearts_env.bench.workloads import training


@pytest.mark.slow
def test_each_call_times_one_more_update_of_a_default_run():
    work = training()
    (first, _), (second, seconds) = work(), work()
    assert first == second == 1024 * 32
    assert seconds > 0
