"""What training on a GPU relies on, shown without one."""

import contextlib
import threading
import time
from types import SimpleNamespace

import pytest
import torch
from safetensors.torch import load_file

from hearts_baselines import dqn, mmd, ppo
from hearts_baselines.run import compiling, evaluator, rollouts, tables
from hearts_baselines.run.budget import Stopwatch
from hearts_baselines.run.folder import Folder
from hearts_baselines.run.logfile import read_log, read_rows
from hearts_baselines.run.memory import new_memory
from hearts_baselines.run.metrics import Metrics
from hearts_baselines.run.optimizer import Optimizer
from hearts_baselines.run.settings import with_defaults
from hearts_baselines.run.trial import checked_model
from hearts_baselines.run.workers import Workers
from hearts_env import Tables, make_encoder
from hearts_env.networks.actors import Cards, make_network
from tests.baselines.networks import Awkward, Guessing, Plain, Remembering
from tests.baselines.trainers import TRAINERS, before_update, train

META = torch.device("meta")  # its tensors have shapes and no values, so nothing can read them
MODULES = {"ppo": ppo, "dqn": dqn, "mmd": mmd}


class MetaTables:
    """The shapes of real tables. That those never wait is shown with their own tests."""

    capturable = True

    def __init__(self, n, device, **keywords):
        self._real = tables._HostTables(Tables(n, **keywords))

    def reset(self, seed):
        step = self._real.reset(seed)
        return step._make(field.to(META) for field in step)

    def step(self, actions, *, out, check):
        assert (actions.device, actions.dtype, check) == (META, torch.int64, False)
        return out

    def check(self):
        pass

    def seat_features(self):
        return self._real.seat_features().to(META)

    def bitboards(self):
        return self._real.bitboards().to(META)


def update_on_meta(method, monkeypatch, tmp_path, **settings):
    """The method's own loop, with a GPU's defaults and two workers, as far as `finish_update`."""
    small = {"steps": 1, "width": 32, "tables": 8, "horizon": 3, "minibatch": 8}
    config = with_defaults(TRAINERS[method][0](device="cuda", precision="fp32", **small | settings))
    encoder, watch, workers = make_encoder(config.encoder), Stopwatch(), Workers("cpu")
    trial = tables.trial_decisions(config, encoder)
    actor = make_network(config.network, encoder.space, config.width, config.depth)
    model = checked_model(actor, config, workers.device, trial).to(META)
    model.device = workers.device = META
    workers.size, workers._add_up = 2, lambda values: None
    monkeypatch.setattr(tables, "open_tables", MetaTables)
    compiler = compiling.Compiler(META, watch)
    model.compile_acting(compiler)
    memory = new_memory(actor, config.tables, META)
    run = SimpleNamespace(
        config=config,
        model=model,
        tables=tables.TrainingTables(config.tables, config, encoder, watch, META, True, memory),
        rollout=rollouts.Rollout(config, trial.map(lambda field: field.to(META))),
        optimizer=Optimizer(model, config, workers, watch, compiler),
        metrics=Metrics(Folder(tmp_path)),
        folder=Folder(tmp_path),
        progress=0,
        keep=lambda _, thing: thing,
        seed_update=torch.Generator,
        finish_update=lambda: setattr(run, "progress", 1),
    )
    run.tables.deal({}, seed=0)
    monkeypatch.setattr(MODULES[method], "open_run", lambda *_: contextlib.nullcontext(run))
    MODULES[method].train(config, tmp_path)
    return run


@pytest.mark.parametrize(
    ("method", "settings", "steps"),
    [
        ("ppo", {}, 2),
        ("ppo", {"mix": {"omnibus": 0.5}, "win_bonus": 1, "reward": "team", "epochs": 2}, 4),
        ("ppo", {"network": Guessing, "optimizer": "adam"}, 3),
        ("dqn", {}, 3),
        ("mmd", {"start": "two-tricks"}, 2),
        ("dqn", {"network": "mlp", "encoder": "planes"}, 3),
        ("mmd", {"magnet": "moving"}, 2),
        ("mmd", {"magnet": "moving", "network": "gru", "keep": 0.5}, 2),
        ("dqn", {"network": Remembering}, 4),
    ],
)
def test_an_update_reads_nothing_from_the_device(method, settings, steps, monkeypatch, tmp_path):
    state = update_on_meta(method, monkeypatch, tmp_path, **settings).optimizer.descent.state
    assert {int(state[name]) for name in state if name.endswith(".count")} == {steps}
    assert all(state[name].is_meta for name in state if not name.endswith(".count"))


@pytest.mark.parametrize(
    "wait", [lambda x: x.sum().item(), torch.Tensor.cpu, torch.nonzero, lambda x: x[x > 0]]
)
def test_a_read_or_a_shape_that_depends_on_data_would_be_noticed(wait, monkeypatch, tmp_path):
    entropy, reached = ppo.entropy, []

    def waiting(chances):
        reached.append("before")
        wait(chances)
        reached.append("after")
        return entropy(chances)

    monkeypatch.setattr(ppo, "entropy", waiting)
    with pytest.raises(RuntimeError):
        update_on_meta("ppo", monkeypatch, tmp_path)
    assert reached == ["before"]


@pytest.fixture
def graphs(monkeypatch):
    """Compile on the CPU as on a GPU, by a backend that only lists the graphs that it is given."""
    traced = []
    monkeypatch.setitem(compiling.BACKENDS, "cpu", lambda graph, _: traced.append(graph) or graph)
    monkeypatch.setattr(Cards, "fixed_shapes", True)
    monkeypatch.delattr(Cards, "for_acting")
    return traced


@pytest.mark.parametrize(
    ("method", "network"),
    [
        ("ppo", "cards"),
        pytest.param("dqn", "mlp", marks=pytest.mark.slow),
        pytest.param("ppo", "sequence", marks=pytest.mark.slow),
        pytest.param("mmd", "gru", marks=pytest.mark.slow),
    ],
)
def test_acting_the_loss_and_the_optimizer_each_trace_whole_and_once(
    method, network, graphs, tiny, tmp_path, monkeypatch, capsys
):
    settings = tiny(
        network=network,
        width=32,
        optimizer="muon",
        precision="bf16",
        minibatch=25,
        tables=8,
        steps=128,
    )
    compiled = load_file(train(settings, tmp_path / "compiled", method))
    assert "cannot compile" not in (notices := capsys.readouterr().err), notices
    assert len(graphs) == 3
    monkeypatch.delitem(compiling.BACKENDS, "cpu")
    torch.testing.assert_close(compiled, load_file(train(settings, tmp_path / "plain", method)))


@pytest.mark.slow
def test_an_awkward_network_is_compiled_in_parts(graphs, tiny, tmp_path, monkeypatch):
    settings = tiny(network=Awkward, against="league", round_updates=1, optimizer="adam")
    compiled = load_file(train(settings, tmp_path / "compiled"))
    assert len(graphs) > 3
    monkeypatch.delitem(compiling.BACKENDS, "cpu")
    torch.testing.assert_close(compiled, load_file(train(settings, tmp_path / "plain")))


def test_a_run_goes_on_where_compiling_fails(tiny, tmp_path, monkeypatch, capsys):
    plain = train(tiny(network=Plain), tmp_path / "plain").read_bytes()
    monkeypatch.setitem(compiling.BACKENDS, "cpu", "eager")
    monkeypatch.setattr(torch, "compile", lambda *_, **__: lambda *_: 1 / 0)
    assert train(tiny(network=Plain), tmp_path / "failed").read_bytes() == plain
    assert capsys.readouterr().err.count("PyTorch cannot compile") == 2


def test_compiling_is_not_charged_to_the_budget(tiny, tmp_path, monkeypatch):
    def compile_for_an_hour(function, **_):
        hours = [1]

        def compiled(*arguments):
            late.extend(hours)
            hours.clear()
            return function(*arguments)

        return compiled

    late = []
    monkeypatch.setitem(compiling.BACKENDS, "cpu", "eager")
    monkeypatch.setattr(torch, "compile", compile_for_an_hour)
    monkeypatch.setattr(Stopwatch, "_now", lambda _: time.perf_counter() + 3600 * len(late))
    train(tiny(network="mlp", optimizer="muon", minutes=30), tmp_path)
    assert (len(late), len(read_log(tmp_path / "log.csv"))) == (3, 2)


def test_training_goes_on_while_it_is_evaluated(tiny, tmp_path, monkeypatch):
    settings = tiny(steps=512, evaluations=4, curve_deals=4)
    monkeypatch.setattr("hearts_baselines.run.run.draw_run", lambda *_: None)
    train(settings, tmp_path / "in turn")
    fourth_update, measure = threading.Event(), evaluator.against_ladder

    def slowly(policy, config, deals, seed):
        assert deals == 2 or fourth_update.wait(60)
        return measure(policy, config, deals, seed)

    monkeypatch.setattr(evaluator, "BESIDE_TRAINING", ("cpu",))
    monkeypatch.setattr(evaluator, "against_ladder", slowly)
    before_update(monkeypatch, 4, lambda _: fourth_update.set())
    train(settings, tmp_path / "beside")
    in_turn, beside = (
        [row.get("edge_beginner-v0") for row in read_log(run / "log.csv")]
        for run in (tmp_path / "in turn", tmp_path / "beside")
    )
    assert beside == [in_turn[0], None, None, in_turn[3]]


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        {"network": Guessing},
        {"against": "pool:past=1,random=1", "win_bonus": 1},
        {"start": "two-tricks"},
    ],
)
def test_a_devices_tables_train_the_same_network(settings, tiny, tmp_path, monkeypatch):
    settings = tiny(encoder="cards", horizon=32, steps=1024, **settings)
    on_host = train(settings, tmp_path / "host").read_bytes()
    monkeypatch.setattr(
        tables, "open_tables", lambda n, device, **game: Tables(n, device=device, **game)
    )
    train(settings, tmp_path / "device")
    assert train(settings, tmp_path / "device", resume=True).read_bytes() == on_host


def test_a_run_that_is_stopped_waits_for_its_evaluation(tiny, tmp_path, monkeypatch):
    stopped = threading.Event()

    def slowly(*_):
        assert stopped.wait(60)
        return {"edge_expert-v1": -3.0}

    monkeypatch.setattr("hearts_baselines.run.run.draw_run", lambda *_: None)
    monkeypatch.setattr(evaluator, "BESIDE_TRAINING", ("cpu",))
    monkeypatch.setattr(evaluator.Evaluator, "warm_up", lambda _: None)
    monkeypatch.setattr(evaluator.Evaluator, "_measure", slowly)
    train(tiny(evaluations=1), tmp_path, on_update=lambda _: stopped.set() or False)
    assert [row["edge_expert-v1"] for row in read_rows(Folder(tmp_path))] == [-3]


def test_a_run_keeps_its_sizes_and_optimizer_on_another_device(trained):
    sizes = ("width", "depth", "tables", "minibatch", "optimizer", "learning_rate", "keep")
    config = ppo.PPOConfig(steps=1, device="cuda")
    new, moved = with_defaults(config), with_defaults(config, Folder(trained.parent).state)
    assert [getattr(new, name) for name in sizes] == [512, 2, 16384, 16384, "muon", 1e-3, 0.5]
    assert [getattr(moved, name) for name in sizes] == [16, 1, 16, 64, "soap", 8e-3, 0.7]
