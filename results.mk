# The runs behind docs/results.md. Each has a step budget, which makes it repeatable. After an
# interruption, make carries on from the last save.

RESULTS ?= runs/results
three_seeds = $(foreach name,$(1),$(addprefix $(RESULTS)/$(name)-,0 1 2))

$(RESULTS)/ppo-%/trained: BASELINE = --steps 4000000
$(RESULTS)/dqn-%/trained: BASELINE = --steps 4000000 --method dqn
$(RESULTS)/mlp-%/trained: BASELINE = --steps 4000000 --network mlp --set evaluations=0
$(RESULTS)/sequence-%/trained: BASELINE = --steps 1000000 --network sequence --set evaluations=0

$(RESULTS)/%/trained: | install
	$(BIN)/hearts train --out $(@D) --seed $(lastword $(subst -, ,$*)) --deals 0 $(BASELINE) \
		$(if $(wildcard $(@D)/state.safetensors),--resume)
	@touch $@

.PHONY: results exploiter
results: $(addsuffix /trained,$(call three_seeds,ppo dqn mlp sequence))
	$(BIN)/python -m hearts_baselines.curves docs/images/curves-seeds.png $(call three_seeds,ppo dqn)
	$(BIN)/python tools/results_page.py $(RESULTS)

exploiter: install
	$(BIN)/hearts exploit expert-v1 --minutes 15 --deals 10000 --out runs/exploiter \
		$(if $(wildcard runs/exploiter/state.safetensors),--resume)
