# The runs behind docs/results.md. Each has a step budget, which makes it repeatable. After an
# interruption, make carries on from the last save.

RESULTS ?= runs/results
three_seeds = $(foreach name,$(1),$(addprefix $(RESULTS)/$(name)-,0 1 2))
METHODS = ppo mmd dqn
ON_AN_ENDGAME = $(addprefix endgame-,$(METHODS))
PLANES = --encoder planes --set evaluations=0
DRAW = $(BIN)/python -m hearts_baselines.curves

$(RESULTS)/ppo-%/trained: BASELINE = --steps 4000000
$(RESULTS)/mmd-%/trained: BASELINE = --steps 4000000 --method mmd
$(RESULTS)/dqn-%/trained: BASELINE = --steps 1000000 --method dqn
$(RESULTS)/mlp-%/trained: BASELINE = --steps 4000000 --network mlp $(PLANES)
$(RESULTS)/gru-%/trained: BASELINE = --steps 4000000 --network gru $(PLANES)
$(RESULTS)/endgame-%/trained: BASELINE = --steps 500000 --method $(word 2,$(subst -, ,$*)) \
	--start three-tricks --set width=64 --set evaluations=3

$(RESULTS)/%/trained: | install
	$(BIN)/hearts train --out $(@D) --seed $(lastword $(subst -, ,$*)) --deals 0 $(BASELINE) \
		$(if $(wildcard $(@D)/state.safetensors),--resume)
	@touch $@

.PHONY: results exploiter
results: $(addsuffix /trained,$(call three_seeds,$(METHODS) mlp gru $(ON_AN_ENDGAME)))
	$(DRAW) docs/images/curves-seeds.png $(call three_seeds,$(METHODS))
	$(DRAW) docs/images/curves-endgame.png $(call three_seeds,$(ON_AN_ENDGAME))
	$(BIN)/python tools/results_page.py $(RESULTS)

exploiter: install
	$(BIN)/hearts exploit expert-v1 --minutes 15 --deals 10000 --out runs/exploiter \
		$(if $(wildcard runs/exploiter/state.safetensors),--resume)
