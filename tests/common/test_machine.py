import pytest

from hearts_env.common import machine

GIB = 2**30


@pytest.mark.parametrize(
    ("own", "limits"),
    [
        ("0::/", {"memory.max": GIB}),
        ("0::/jobs/7", {"jobs/memory.max": GIB, "jobs/7/memory.max": "max"}),
        ("5:cpu:/\n4:memory:/docker/abc", {"memory/memory.limit_in_bytes": GIB}),
        ("4:memory:/jobs/7\n0::/", {"memory/jobs/7/memory.limit_in_bytes": GIB}),
    ],
    ids=["v2 container", "v2 job", "v1 container", "v1 job"],
)
def test_the_memory_check_knows_a_cgroups_limit(own, limits, tmp_path, monkeypatch):
    for name, text in (limits | {"own": own}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(machine, "_OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(machine, "_CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "_cgroup_limits", machine._cgroup_limits.__wrapped__)
    machine.check_memory(1024, 2**20)
    with pytest.raises(ValueError, match=r"2,048 samples need 2\.0 GiB .* has 1\.0 GiB"):
        machine.check_memory(2048, 2**20, "samples")
