# Each library is tested in its newest release and in the oldest that pyproject.toml allows. The
# newest need two environments, because RLlib pins Gymnasium and AgileRL pins TensorDict.
FLOORS := $(shell grep -oE '"(sb3-contrib|tianshou|torchrl|ray\[rllib\]|open_spiel)>=[0-9.]+"' pyproject.toml | tr '>' '=')
SB3_FLOOR := $(subst sb3-contrib,stable-baselines3,$(filter "sb3-contrib%,$(FLOORS)))
tests_of = $(1:%=tests/integrations/test_%.py)

.venv-libraries/installed: PACKAGES = -e ".[sb3,tianshou,torchrl,viz]" jax moviepy
# AgileRL imports peft without asking for it.
.venv-rllib/installed: PACKAGES = -e ".[rllib]" agilerl peft "minari[create,hdf5]" supersuit
.venv-oldest/installed: PACKAGES = -e . $(FLOORS) $(SB3_FLOOR)

.venv-%/installed: pyproject.toml constraints.txt integrations.mk
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --no-compile -c constraints.txt pytest hypothesis $(PACKAGES)
	touch $@

.PHONY: test-integrations
test-integrations: .venv-libraries/installed .venv-rllib/installed .venv-oldest/installed
	.venv-libraries/bin/pytest $(call tests_of,sb3 tianshou torchrl video)
	.venv-libraries/bin/pytest $(call tests_of,jax)  # alone, since a fork after JAX starts may hang
	.venv-rllib/bin/pytest $(call tests_of,rllib agilerl minari supersuit)
	.venv-oldest/bin/pytest $(call tests_of,sb3 tianshou torchrl rllib) tests/test_openspiel_adapter.py
