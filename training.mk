# The runs behind docs/expert.md. Each has a step budget, which makes it
# repeatable. After an interruption, make carries on from the last save.

HEARTS = $(BIN)/hearts

# expert learns single hands, then matches, and last takes a small step towards beating advanced.
EXPERT = --set width=192 --set depth=2 --set weight_decay=0.03 --set trace=0.7
MATCHES = $(EXPERT) --episode match --set win_bonus=3 --set keep=0.35 --set round_updates=256
runs/expert-hands/edges.txt: FLAGS = $(EXPERT) --against self --steps 170000000 \
	--set learning_rate=0.003 --set tables=2048 --set minibatch=8192 --set round_updates=128 \
	--set entropy_start=0.05 --set entropy_end=0.005 --set evaluations=20 --set curve_deals=1000
runs/expert-matches/edges.txt: runs/expert-hands/edges.txt
runs/expert-matches/edges.txt: FLAGS = $(MATCHES) --against self --steps 230000000 --workers 2 \
	--start-from runs/expert-hands/policy.safetensors --set learning_rate=0.002 \
	--set entropy_start=0.03 --set entropy_end=0.004 --set curve_deals=2000
runs/expert-advanced/edges.txt: runs/expert-matches/edges.txt
runs/expert-advanced/edges.txt: FLAGS = $(MATCHES) --against advanced --steps 8000000 \
	--start-from runs/expert-matches --set learning_rate=0.00025 \
	--set entropy_start=0.008 --set entropy_end=0.002 --set evaluations=0

# expert-v1 goes on from the same first stage, with the belief's inputs and a mix of games.
MIX = {"standard:hand":0.67,"omnibus:hand":0.1,"omnibus":0.02,"openspiel:hand":0.03}
runs/expert-v1/edges.txt: runs/expert-hands/edges.txt
runs/expert-v1/edges.txt: FLAGS = $(EXPERT) --against self --steps 190000000 --encoder cards-v1 \
	--start-from runs/expert-hands/policy.safetensors --episode match --set 'mix=$(MIX)' \
	--set win_bonus=1.5 --set keep=0.35 --set round_updates=256 --set tables=2048 \
	--set minibatch=4096 --set learning_rate=0.002 --set entropy_start=0.025 \
	--set entropy_end=0.004 --set evaluations=0

runs/%/edges.txt: | install
	@mkdir -p $(@D)
	$(HEARTS) train --out $(@D) --deals 10000 $(FLAGS) \
		$(if $(wildcard $(@D)/state.safetensors),--resume) > $@.partial
	@mv $@.partial $@
	@cat $@

.PHONY: expert test-gpu
expert: runs/expert-advanced/edges.txt
	$(BIN)/python tools/blend.py --share 0.15 runs/expert-matches/policy.safetensors \
		runs/expert-advanced/policy.safetensors runs/expert.safetensors
	cp runs/expert-hands/curve.png docs/images/curve-expert-hands.png
	cp runs/expert-matches/curve.png docs/images/curve-expert-matches.png

.PHONY: expert-v1 belief
expert-v1: runs/expert-v1/edges.txt

belief: runs/expert-hands/edges.txt
	$(BIN)/python tools/fit_belief.py runs/expert-hands/policy.safetensors runs/belief.npy

# Fails where PyTorch finds no CUDA device.
test-gpu: install
	$(BIN)/pytest -x tests/gpu
