import hashlib
import json
import shlex
import shutil
import subprocess
import sys
import warnings
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from click.testing import CliRunner
from markdown_it import MarkdownIt
from scipy import stats

from hearts_env import evaluate, make_policy, read_records, report
from hearts_env.arena.report.markup import latex
from hearts_env.arena.report.misleading import excesses
from hearts_env.arena.report.protocol import DEALS, OPPONENTS, SEED, make_protocol
from hearts_env.arena.statistics import over_seeds
from hearts_env.cli import main
from hearts_env.game.rules import Rules
from hearts_env.networks.checkpoints import shipped_weights
from hearts_env.networks.files import read_arrays, read_header, write_arrays

FILES = ["report.json", "report.md", "report.svg", "report.tex"]
ODD = "<b>_a_|`$x$`&\\input{y}%#~^\n\x1b[31m[red]中"
SHOWN = "<b>_a_|`$x$`&\\input{y}%#~^\\n\\x1b[31m[red]中"


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def hearts(line):
    return CliRunner().invoke(main, line)


def checkpoint(name, **rules):
    """`expert-v0`'s weights, as if they were trained under these rules."""
    metadata, shapes = read_header(shipped_weights("expert-v0"), "policy")
    metadata["rules"] |= rules
    write_arrays(
        Path(name), "policy", read_arrays(shipped_weights("expert-v0"), shapes, True), metadata
    )
    return name


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_the_protocol_is_fixed():
    protocol = make_protocol(DEALS, SEED, Rules())
    assert str(protocol) == (
        "report-v0: 2,500 duplicate deals and 250 matches, seats=1, seed 0, rules standard"
    )
    assert " ".join(protocol.rungs) == (
        "beginner-v0 intermediate-v0 advanced-v0 advanced-v1 expert-v0 expert-v1"
    )
    assert protocol.lengths("master:worlds=8") == protocol.lengths("search") == {"hand": 250}
    assert str(make_protocol(9, 1, Rules())).startswith("report-v0 with other deals and seed:")


def test_the_figures_are_those_of_evaluate():
    done = []
    measured = report("advanced-v0", deals=60, seed=3, progress=done.append)
    assert sum(done) == pytest.approx(100)
    assert tuple(each.opponent for each in measured.edges.values()) == OPPONENTS
    for rung in ("intermediate", "expert-v0"):
        ours, result = measured.edges[rung], evaluate("advanced-v0", rung, 60, seed=3, record=rung)
        for field in ("edge", "ci95", "moons_shot", "moons_conceded", "queens_taken"):
            assert getattr(ours, field) == pytest.approx(getattr(result, field))
        matches = evaluate("advanced-v0", rung, 6, seed=3, episode="match")
        assert (ours.win_rate, *ours.win_rate_ci95) == pytest.approx(
            (matches.win_rate, *matches.win_rate_ci95)
        )
        held = np.array([record.direction == "hold" for record in read_records(rung)])[::4]
        for part, edges in (
            (ours.hold, result.per_deal[held]),
            (ours.passing, result.per_deal[~held]),
        ):
            assert part.ci95 == pytest.approx(
                stats.ttest_1samp(edges, 0).confidence_interval(), 1e-3
            )


@pytest.mark.slow
def test_seeds_that_differ_widen_the_interval():
    seeds = ["beginner", "intermediate", "advanced-v0"]
    ours = report(seeds, deals=60, seed=3).edges["advanced-v0"]
    edges = [evaluate(each, "advanced-v0", 60, seed=3).edge for each in seeds]
    assert (ours.edge, *ours.per_seed) == pytest.approx((np.mean(edges), *edges))
    assert np.ptp(ours.ci95) > np.ptp(stats.ttest_1samp(edges, 0).confidence_interval()) > 5
    assert 0 <= ours.win_rate_ci95[0] < ours.win_rate < ours.win_rate_ci95[1] <= 1


def test_one_seed_twice_narrows_nothing():
    with pytest.warns(UserWarning, match="play exactly alike"):
        twice = report(["beginner", "beginner"], deals=20)
    assert twice.edges["expert-v0"].ci95 == pytest.approx(
        evaluate("beginner", "expert-v0", 20).ci95
    )


@pytest.mark.parametrize("seeds", [2, 3, 5])
@pytest.mark.parametrize(("spread", "most"), [(0, 0.995), (0.5, 0.985), (2, 0.965)])
@pytest.mark.slow
def test_intervals_over_seeds_cover_95_percent(seeds, spread, most):
    """Seeds share a quarter of a deal's luck, as real ones do. The deals alone give ±0.8."""
    rng, trials = np.random.default_rng(seeds), 2000
    shapes = (seeds, 1), (1, 100), (seeds, 100)
    of_seed, of_deal, own = (rng.normal(size=(trials, *shape)) for shape in shapes)
    estimates = map(over_seeds, spread * of_seed + 2 * of_deal + 3.5 * own)
    assert 0.94 < np.mean([abs(mean) <= margin for mean, margin in estimates]) < most


def test_an_interval_over_seeds_covers_95_percent_of_real_games():
    """Each run of this method plays like one bot on a share of the deals, and else like another."""
    strong, weak = (evaluate(bot, "beginner", 5000).per_deal for bot in ("advanced-v0", "mixed"))
    truth, rng, covered = (strong + weak).mean() / 2, np.random.default_rng(0), []
    for _ in range(2000):
        deals, shares = rng.integers(5000, size=300), rng.beta(4, 4, (3, 1))
        mean, margin = over_seeds(
            np.where(rng.random((3, 300)) < shares, strong[deals], weak[deals])
        )
        covered.append(abs(mean - truth) <= margin)
    assert 0.94 < np.mean(covered) < 0.985


@pytest.mark.parametrize(
    ("leads", "noise", "suspects"),
    [
        ((1.7, 2.3, 1.3, 0.9, -2, -2), 0.1, OPPONENTS[:4]),  # it farms the bots for moons
        ((-1, -1, -1, -1, 2, -1), 0.1, ("expert-v0",)),
        ((-2, -2, -2, -2, 1.5, 1.5), 0.1, OPPONENTS[4:]),  # its trick works on both networks
        ((-10, -11, -9, -9, -6, -7), 0.1, ()),  # it has barely begun to learn by self-play
        ((-13, -12, -14, -14, -13, -13), 0.1, ()),  # it is weak everywhere
        ((3, 3, 3, 3, 3, 3), 0.1, ()),
        ((1.7, 2.3, 1.3, 0.9, -2, -2), 30, ()),  # there are too few deals to tell
    ],
)
def test_what_looks_like_a_specialist(leads, noise, suspects):
    luck = np.random.default_rng(0).normal(0, noise, (len(OPPONENTS), 100))
    luck -= luck.mean(axis=1, keepdims=True)
    assert tuple(excesses(dict(zip(OPPONENTS, luck + np.c_[list(leads)], strict=True)))) == suspects


@pytest.mark.parametrize("policy", ["beginner", "intermediate", "advanced-v0", "expert-v0"])
@pytest.mark.slow
def test_the_ladder_holds_no_specialist(policy):
    assert report(policy, deals=200).warnings == ()


@pytest.mark.slow
def test_a_specialist_is_named_in_every_file():
    """Against the networks, which are the last to be played, this policy falls apart."""
    good, bad, done = make_policy("advanced-v0"), make_policy("random"), []

    class Specialist:
        def act(self, views):
            return (good if sum(done) < 66 else bad).act(views)

    with pytest.warns(UserWarning, match="Policy 2 of the 2 looks like a specialist.*advanced-v0"):
        measured = report(["beginner", Specialist], "out", deals=60, progress=done.append)
    assert len(measured.warnings) == 1
    assert all(b"looks like a specialist" in data for data in contents("out").values())
    assert measured.command == "report(['beginner-v0', Specialist], deals=60)"


def test_a_memory_starts_empty_in_every_game():
    dealt = {}

    def remembers(view):
        if len(view.hand) == 13 and not view.plays and not view.passed and not any(view.scores):
            assert view.key not in dealt
            dealt[view.key] = view.hand
        return view.legal[0]

    report(remembers, deals=2)
    assert len(dealt) > 4 * 2 * len(OPPONENTS)


@pytest.mark.slow
def test_the_command_in_the_files_repeats_the_report():
    line = f"report {checkpoint('a.safetensors')} --add search-v0:worlds=2 --deals 8 --seed 2"
    run = hearts(f"{line} --out first/deeper --json")
    printed, files = json.loads(run.stdout), contents("first/deeper")
    assert (sorted(files), json.loads(files["report.json"])) == (FILES, printed)
    assert printed["sha256"] == [hashlib.sha256(Path("a.safetensors").read_bytes()).hexdigest()]
    assert (printed["edges"]["expert-v0"]["edge"], printed["edges"]["expert-v0"]["ci95"]) == (
        0,
        [0, 0],
    )
    slow = printed["edges"]["search-v0:worlds=2"]
    assert (slow["opponent"], slow["deals"], slow["win_rate"]) == ("search-v0:worlds=2", 2, None)
    for data in files.values():
        assert f"hearts {line}".encode() in data
        assert b"report-v0" in data
        assert printed["versions"]["hearts-env"].encode() in data
    again = hearts([*shlex.split(printed["command"])[1:], "--out", "second"])
    assert contents("second") == files
    assert f"{printed['edges']['beginner-v0']['edge']:+.2f} ±" in again.stdout


def test_a_name_stays_text():
    opponent = make_policy("random")
    opponent.name = ODD
    report("random", "out", name=ODD, add=opponent, deals=2)
    files = {name: data.decode() for name, data in contents("out").items()}
    assert json.loads(files["report.json"])["name"] == ODD
    page = ElementTree.fromstring(f"<p>{MarkdownIt('js-default').render(files['report.md'])}</p>")
    assert page.find("h1/code").text == SHOWN
    for table in page.iter("table"):
        assert table.findall("tbody/tr")[-1].find("td/code").text == SHOWN
    figure = ElementTree.fromstring(files["report.svg"])
    assert SHOWN in [each.text for each in figure]
    assert {each.tag.partition("}")[2] for each in figure} == {"rect", "path", "text"}
    typeset = [line for line in files["report.tex"].splitlines() if not line.startswith("%")]
    assert sum(latex(ODD) in line for line in typeset) == 3
    assert not any("\\input" in line or not line.isascii() for line in typeset)


@pytest.mark.parametrize(
    ("text", "escaped"),
    [
        ("a_1 & 5% #{$}", r"a\_1 \& 5\% \#\{\$\}"),
        (
            "\\end^^5c~",
            r"\textbackslash{}end\textasciicircum{}\textasciicircum{}5c\textasciitilde{}",
        ),
        ("<|>", r"\textless{}\textbar{}\textgreater{}"),
        ("a-b---c,,", "a-b-{}-{}-c,{},"),
        ("é\n中", r"é\textbackslash{}n\textbackslash{}u4e2d"),
    ],
)
def test_latex_escapes(text, escaped):
    assert latex(text) == escaped


def test_a_checkpoint_is_measured_under_its_own_rules():
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "expert.* was trained under other rules")
        measured = report(checkpoint("hold.safetensors", pass_cycle=["hold"]), "out", deals=4)
    assert (measured.protocol.rules.pass_cycle, measured.protocol.changed) == (
        ("hold",),
        ("deals", "rules"),
    )
    against = measured.edges["beginner"]
    assert (against.passing, against.hold.edge) == (None, against.edge)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a.safetensors b.safetensors", "a.safetensors under standard; b.safetensors under {'jd_"),
        ("a.safetensors missing.safetensors", "no checkpoint at missing.safetensors"),
        ("random --add serch", "Did you mean 'search'"),
        ("random --add expert", "already has an opponent named expert-v1"),
        ("random --deals 1", "deals must be"),
        ("random --threads 0", "threads must be"),
        ("random --out a.safetensors", "is a file"),
        ("random --out a.safetensors/report", "is not a folder"),
        ("random --out .", "holds something other than a report"),
    ],
)
def test_bad_input_is_refused_before_any_game(line, message, monkeypatch):
    checkpoint("a.safetensors"), checkpoint("b.safetensors", jd_bonus=True)
    before = contents(".")
    monkeypatch.delattr("hearts_env.arena.duplicate.Duplicate.play")
    run = hearts(f"report --out new {line}")
    assert (run.exit_code != 0, run.stdout, contents(".")) == (True, "", before)
    assert message in run.stderr


def test_only_a_report_on_the_same_policies_is_replaced():
    report("random", "out", deals=2)
    Path("out/notes.txt").write_text("mine")
    report("random", "out", deals=3)
    before = contents("out")
    with pytest.raises(FileExistsError):
        report("beginner", "out", deals=2)
    assert contents("out") == before
    assert json.loads(before["report.json"])["protocol"]["deals"] == 3
    Path("out/report.json").write_text('{"policies": ["random-v0"]}')
    with pytest.raises(FileExistsError):
        report("random", "out", deals=2)
    report("beginner", "out", deals=2, overwrite=True)
    assert json.loads(contents("out")["report.json"])["policies"] == ["beginner-v0"]
    assert contents("out")["notes.txt"] == b"mine"


@pytest.mark.slow
def test_a_report_on_other_code_or_weights_does_not_replace_one():
    report(lambda view: view.legal[0], "code", name="low", deals=2)
    report(checkpoint("a.safetensors"), "weights", deals=2)
    before = contents("code"), contents("weights")
    for name in ("high", "low"):
        with pytest.raises(FileExistsError):
            report(lambda view: view.legal[-1], "code", name=name, deals=2)
    shutil.copy(shipped_weights("expert-v1"), "a.safetensors")
    with pytest.raises(FileExistsError):
        report("a.safetensors", "weights", deals=2)
    assert (contents("code"), contents("weights")) == before
    report(lambda view: view.legal[0], "code", name="low", deals=2)


def test_a_report_gives_full_names_and_finds_bare_ones():
    measured = report("advanced", deals=2)
    assert (measured.policies, tuple(measured.edges)) == (("advanced-v1",), OPPONENTS)
    assert measured.command == "hearts report advanced-v1 --deals 2"
    assert measured.edges["advanced"] is measured.edges["advanced-v1"]
    seeds = report([lambda view: view.legal[0], lambda view: view.legal[-1]], deals=2)
    assert seeds.policies == ("<lambda>", "<lambda> (2)")


@pytest.mark.slow
def test_other_rules_are_named_in_every_file():
    with pytest.warns(UserWarning, match="trained under other rules"):
        measured = report("expert-v0", "out", rules="omnibus", deals=2)
    assert any("`expert-v0` was trained under other rules" in each for each in measured.warnings)
    assert all(b"trained under other rules" in data for data in contents("out").values())


@pytest.mark.slow
def test_a_report_needs_no_extra():
    absent = "dict.fromkeys(['torch', 'matplotlib', 'PIL', 'scipy'])"
    program = f"import sys; sys.modules.update({absent}); import hearts_env.__main__"
    line = ["report", checkpoint("a.safetensors"), "--deals", "2", "--out", "out"]
    subprocess.run([sys.executable, "-c", program, *line], check=True, capture_output=True)
    assert sorted(contents("out")) == FILES
