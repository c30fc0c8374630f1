import os

import pytest

# Ray reads these when it is imported, and its processes inherit them.
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # on any system: listen on loopback alone
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"


@pytest.fixture(scope="session")
def local_ray(tmp_path_factory):
    """A Ray of its own that talks to nothing outside this machine."""
    import ray

    from hearts_env.compiler.decorators import CACHE_FOLDER

    # Even with reporting off, Ray asks the clouds' metadata servers where it is running, unless
    # the home folder has this file.
    home = tmp_path_factory.mktemp("home")
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(home))
        if CACHE_FOLDER is not None:
            patch.setenv("NUMBA_CACHE_DIR", str(CACHE_FOLDER.parent))
        ray.init("local", num_cpus=3, num_gpus=0, resources={"TPU": 0}, include_dashboard=False)
        assert ray.util.get_node_ip_address() in ("127.0.0.1", "::1")
        yield
        ray.shutdown()
