"""Which names each page of the reference shows."""

from typing import NamedTuple


class Page(NamedTuple):
    title: str
    introduction: str
    # `hearts_env.` is left off each path. `module.*` is its `__all__`, and `path as Title` renames.
    names: tuple[str, ...] = ()


PAGES = {
    "games.md": Page(
        "Cards and games",
        "Cards, rules, games and the views of them, one at a time and in batches.",
        (
            *("Card", "Rules", "Game", "game.game.Hand", "View", "Views", "Games", "Endgame"),
            "IllegalAction",
        ),
    ),
    "environments.md": Page(
        "Environments",
        "Every environment, and the keywords that they share.",
        (
            "envs.settings.Settings as Keywords",
            *("Tables", "envs.simulator.steps.Step", "Collector", "envs.collector.Transitions"),
            "envs.aec.HeartsAECEnv as hearts_v0.env",
            "envs.parallel.HeartsParallelEnv as hearts_v0.parallel_env",
            *("envs.gym.HeartsEnv", "envs.vector.HeartsVectorEnv"),
            "envs.device.UnsupportedOnDevice",
        ),
    ),
    "encoders.md": Page(
        "Encoders",
        "How a view becomes an array, and what each column of it holds. A statement in a layout is "
        "1 where it is true, and otherwise 0.",
        ("make_encoder", "encoders.BuiltInEncoder"),
    ),
    "policies.md": Page(
        "Policies",
        "Naming a policy, writing your own, pools of opponents, and language models.",
        ("make_policy", "Policy", "Pool", "policies.pool.MemberResult", "TextPolicy"),
    ),
    "search.md": Page(
        "Beliefs and search",
        "Where the hidden cards probably lie, and the two policies that search.",
        ("Belief", "search.heuristic.Search", "search.master.Master"),
    ),
    "evaluation.md": Page(
        "Evaluation",
        "Edges, ratings, reports, exact exploitability and reviews. Each result shows as a table "
        "in a notebook, and has `rows()` for `pandas.DataFrame`.",
        (
            *("evaluate", "Result", "compare", "arena.results.Comparison", "round_robin"),
            *("arena.results.RoundRobin", "arena.ratings.Ratings", "arena.ratings.Rating"),
            "arena.ratings.Misfit",
            *("report", "arena.report.documents.Report as The report"),
            "arena.report.standings.Standing",
            "exploitability",
            "arena.exploitability.exploitability.Exploitability as The exploitability",
            *(
                "review",
                "arena.review.results.Review as The review",
                "arena.review.results.Decision",
            ),
        ),
    ),
    "records.md": Page(
        "Records and data sets",
        "Hands in files, their formats, and training data from them.",
        (
            *("Record", "read_records", "write_records", "Dataset", "records.decisions.Batch"),
            *("record_arrays", "records.arrays.TrainingArrays"),
        ),
    ),
    "networks.md": Page(
        "Networks and checkpoints",
        "Your own network as a policy, checkpoints and ONNX files, and our PyTorch modules.",
        (
            *("integrations.as_policy", "policies.scoring.ScoringPolicy"),
            "policies.memory.NetworkScorer",
            *("hearts_baselines.policy.load_checkpoint", "policies.pytorch.NetworkPolicy"),
            "integrations.networks.*",
        ),
    ),
    "libraries.md": Page(
        "Libraries",
        "The adapters in `hearts_env.integrations`. Each needs the extra of its own name.",
        tuple(
            f"integrations.{name}.*"
            for name in ("sb3", "tianshou", "torchrl", "rllib", "openspiel")
        ),
    ),
    "training.md": Page(
        "Training",
        "The trainers in `hearts_baselines`, and the names that your own method is written on.",
        (
            *(
                f"hearts_baselines.{method}.{name} as {method}.{name}"
                for method in ("ppo", "dqn", "mmd")
                for name in ("train", f"{method.upper()}Config")
            ),
            "hearts_baselines.*",
        ),
    ),
    "commands.md": Page("Commands", "Every command of `hearts`, as `--help` gives it."),
}

# Methods that other parts of the package call, and users do not.
INTERNAL = {
    *("ActorCritic.assess", "ActorCritic.compile_acting", "ActorCritic.in_training_mode"),
    *("Config.all_rules", "Config.from_settings", "Config.game", "Config.games"),
    *("Config.longest_episode", "Config.round_length", "Config.stages"),
    *("act_from", "act_on_threads", "parts", "BuiltIn.forget", "Pool.forget"),
    *("blocks", "ByName.get", "ByName.key", "Review.mistakes"),
    *("Endgame.packed", "EnvAdapter.render_mode", "PettingZooBase.close"),
    *("NetworkPolicy.fastest", "NetworkPolicy.opening_scores", "NetworkPolicy.save"),
    *("NetworkPolicy.snapshot", "NetworkPolicy.tensors"),
    *("NetworkScorer.first_state", "NetworkScorer.inputs", "NetworkScorer.run"),
    *("NetworkScorer.scores_from", "Pool.episode_over", "Pool.hand_over"),
    *("Result.describe_method", "Result.describe_opponents"),
    *("ScoringPolicy.exact_scores", "ScoringPolicy.remembers", "ScoringPolicy.scores"),
    *("Settings.attributes", "Settings.endgame", "Settings.seated", "TextPolicy.decide"),
    *("TrainedPolicy.as_trained", "TrainedPolicy.rule_changes", "TrainedPolicy.setup"),
    *("TrainedPolicy.warn_of_rules", "ScoringPolicy.divergence_error"),
}
