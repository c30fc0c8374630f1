# The runs behind docs/training.md and docs/expert.md. Each has a step budget, which makes it
# repeatable. After an interruption, make carries on from the last save.

OPPONENTS = beginner intermediate advanced self league
BY_OPPONENT = $(OPPONENTS:%=runs/results/ppo-%)
BY_METHOD = $(addprefix runs/results/,ppo-advanced dqn mlp sequence)
SEEDS = runs/results/seed-1 runs/results/seed-2
SHORT = --steps 4000000

runs/results/ppo-%/edges.txt: FLAGS = $(SHORT) --against $(patsubst ppo-%,%,$(notdir $(@D)))
runs/results/seed-%/edges.txt: FLAGS = $(SHORT) --against advanced --seed $(patsubst seed-%,%,$(notdir $(@D)))
runs/results/dqn/edges.txt: FLAGS = $(SHORT) --against advanced --method dqn
runs/results/mlp/edges.txt: FLAGS = $(SHORT) --against advanced --network mlp
runs/results/sequence/edges.txt: FLAGS = --steps 2000000 --against advanced --network sequence

WIDE = --set width=192 --set depth=2 --set tables=2048 --set minibatch=8192
runs/expert/edges.txt: FLAGS = --steps 170000000 --against self $(WIDE) --set round_updates=128 \
	--set learning_rate=0.003 --set weight_decay=0.03 --set trace=0.7 \
	--set entropy_start=0.05 --set entropy_end=0.005 --set evaluations=20 --set curve_deals=1000
runs/exploiter/edges.txt: FLAGS = --minutes 15 --against expert --set evaluations=0

runs/%/edges.txt: | install
	@mkdir -p $(@D)
	$(BIN)/hearts train --out $(@D) --deals 10000 $(FLAGS) \
		$(if $(wildcard $(@D)/state.safetensors),--resume) > $@.partial
	@mv $@.partial $@
	@cat $@

.PHONY: results expert exploiter
results: $(addsuffix /edges.txt,$(BY_OPPONENT) $(BY_METHOD) $(SEEDS))
	$(BIN)/python -m hearts_baselines.curves docs/images/curves-opponents.png $(BY_OPPONENT)
	$(BIN)/python -m hearts_baselines.curves docs/images/curves-methods.png $(BY_METHOD)

expert: runs/expert/edges.txt
	cp runs/expert/curve.png docs/images/curve-expert.png

exploiter: runs/exploiter/edges.txt
	$(BIN)/hearts eval runs/exploiter/policy.safetensors --against expert --seats 1 --deals 10000
