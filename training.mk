# The runs behind docs/expert.md. Each has a step budget, which makes it
# repeatable. After an interruption, make carries on from the last save.
#
# The shipped weights came from these stages, with PyTorch 2.13.0 for CPU.
#
#   Target               CPU time     Processor
#   expert-hands         58 minutes   AMD EPYC (Zen 5), bf16
#   expert-matches       138 minutes  AMD EPYC (Zen 3), fp32, two workers
#   expert-advanced      4 minutes    the same, one worker
#   belief               4 minutes    Intel Xeon (Emerald Rapids)
#   expert-v1-mix        67 minutes   the same, fp32
#   expert-v1-hands      21 minutes   the same
#   expert-v1-matches    19 minutes   the same
#   carelessness         3 minutes    AMD EPYC
#   neural-belief        17 minutes   Intel Xeon (Emerald Rapids), fp32
#   styles               5 minutes    AMD EPYC
#   winning              4 minutes    the same
#   likelihood           1 minute     the same
#
# expert-v1 reads the shipped learned belief, which is part of cards-v1. The last five targets read
# the shipped expert-v1.

HEARTS = $(BIN)/hearts

# expert-v0 learns single hands, then matches, and last takes a small step against advanced-v0.
# The matches leave its edge in points where it was, and teach it to win. Only 15% of the last step
# is kept: alone, its weights shoot moons that advanced-v0 fails to stop, and lose two points a hand
# to those of the stage before.
EXPERT = --set width=192 --set depth=2 --set weight_decay=0.03 --set trace=0.7
MATCHES = $(EXPERT) --episode match --set win_bonus=3 --set keep=0.35 --set round_updates=256 \
	--set warmup=0
runs/expert-hands/edges.txt: FLAGS = $(EXPERT) --against self --steps 170000000 --set keep=1 \
	--set learning_rate=0.003 --set tables=2048 --set minibatch=8192 --set round_updates=128 \
	--set entropy_start=0.05 --set entropy_end=0.005 --set evaluations=20 --set curve_deals=1000
runs/expert-matches/edges.txt: runs/expert-hands/edges.txt
runs/expert-matches/edges.txt: FLAGS = $(MATCHES) --against self --steps 230000000 --workers 2 \
	--start-from runs/expert-hands/policy.safetensors --set learning_rate=0.002 \
	--set entropy_start=0.03 --set entropy_end=0.004 --set curve_deals=2000
runs/expert-advanced/edges.txt: runs/expert-matches/edges.txt
runs/expert-advanced/edges.txt: FLAGS = $(MATCHES) --against advanced-v0 --steps 8000000 \
	--start-from runs/expert-matches --set learning_rate=0.00025 \
	--set entropy_start=0.008 --set entropy_end=0.002 --set evaluations=0

# expert-v1 goes on from the same first stage, with the belief's inputs and a mix of games. Two
# shorter legs follow, one for hands and one for matches, and the shipped weights are their mean.
# Matches have a small share of the mix because their rewards are far noisier than a hand's.
V1 = --against self --encoder cards-v1 --episode match --set weight_decay=0.03 --set keep=0.35 \
	--set round_updates=256 --set tables=2048 --set evaluations=0 --set warmup=0
LEG = $(V1) --start-from runs/expert-v1-mix --steps 52000000 --set minibatch=8192 \
	--set learning_rate=0.0008 --set entropy_start=0.008 --set entropy_end=0.002
mix = --set 'mix={"standard:hand":$(1),"omnibus:hand":$(2),"omnibus":$(3),"openspiel:hand":$(4)}'
runs/expert-v1-mix/edges.txt: runs/expert-hands/edges.txt
runs/expert-v1-mix/edges.txt: FLAGS = $(V1) $(call mix,0.67,0.1,0.02,0.03) --steps 190000000 \
	--start-from runs/expert-hands/policy.safetensors --set win_bonus=1.5 --set trace=0.7 \
	--set minibatch=4096 --set learning_rate=0.002 --set entropy_start=0.025 --set entropy_end=0.004
runs/expert-v1-hands/edges.txt runs/expert-v1-matches/edges.txt: runs/expert-v1-mix/edges.txt
runs/expert-v1-hands/edges.txt: FLAGS = $(LEG) $(call mix,0.75,0.08,0.01,0.02) --seed 1 \
	--set win_bonus=1.5 --set trace=0.85
runs/expert-v1-matches/edges.txt: FLAGS = $(LEG) $(call mix,0.35,0.06,0.04,0.02) --seed 2 \
	--set win_bonus=3 --set trace=0.7

runs/%/edges.txt: | install
	@mkdir -p $(@D)
	$(HEARTS) train --out $(@D) --deals 10000 $(FLAGS) \
		$(if $(wildcard $(@D)/state.safetensors),--resume) > $@.partial
	@mv $@.partial $@
	@cat $@

.PHONY: expert
expert: runs/expert-advanced/edges.txt
	$(BIN)/python tools/blend.py --share 0.15 runs/expert-matches/policy.safetensors \
		runs/expert-advanced/policy.safetensors runs/expert.safetensors
	cp runs/expert-hands/curve.png docs/images/curve-expert-hands.png

.PHONY: expert-v1 belief carelessness neural-belief styles winning likelihood
expert-v1: runs/expert-v1-hands/edges.txt runs/expert-v1-matches/edges.txt
	$(BIN)/python tools/blend.py --share 0.5 $(^:edges.txt=policy.safetensors) runs/expert-v1.safetensors

# Maximum likelihood on 600,000 hands at a temperature of 1, with one card in 50 played at random.
# No card's weight can move by more than a factor of 31, so odd play never rules out the true deal.
belief: runs/expert-hands/edges.txt
	$(BIN)/python tools/fit_belief.py runs/expert-hands/policy.safetensors runs/belief.npy

# 300,000 hands at a temperature of 1.5, with a quarter of the seats playing at random.
carelessness: install
	@mkdir -p runs
	$(BIN)/python tools/fit_trust.py expert-v1 runs/carelessness.npy

# It learns to pick the true deal from among 12, on 775,000 hands. Half are at a temperature of 1.5
# and half at 3, with one card in 100 at random, so that it also reads players who are less alike.
neural-belief: install
	@mkdir -p runs
	$(BIN)/python -m tools.fit_belief_network expert-v1 runs/neural-belief.npy

styles: install
	@mkdir -p runs
	$(BIN)/python -m tools.fit_styles expert-v1 runs/styles.npy

winning: install
	@mkdir -p runs
	$(BIN)/python -m tools.fit_winning expert-v1 --out runs/winning.safetensors

# It prints constants for hearts_env/search/likelihood.py. Quite different ones do about as well.
likelihood: install
	$(BIN)/python -m tools.fit_likelihood

# These fail where PyTorch finds no CUDA device.
.PHONY: test-gpu gpu-check gpu-run
test-gpu: install
	$(BIN)/pytest -x tests/gpu

# The benchmark and the short run share one compilation, through PyTorch's cache.
gpu-check: test-gpu
	$(HEARTS) bench --device cuda --rounds 2 --seconds 0.05
	$(HEARTS) train --device cuda --minutes 0.5 --deals 200 --out runs/gpu-check --overwrite

gpu-run: install
	$(HEARTS) train --device cuda --minutes 10 --deals 0 --out runs/gpu --overwrite
	$(HEARTS) eval runs/gpu/policy.safetensors --against expert-v1 --seats 2 --deals 10000
