# RLlib pins Gymnasium and Tianshou pins filelock, so the libraries get environments of their own.
RLLIB_TESTS = tests/integrations/test_rllib.py

.venv-libraries/installed: PACKAGES = -e ".[sb3,tianshou,torchrl,viz]" moviepy
.venv-rllib/installed: PACKAGES = -e ".[rllib]"

.venv-%/installed: pyproject.toml constraints.txt integrations.mk
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --no-compile -c constraints.txt pytest hypothesis $(PACKAGES)
	touch $@

.PHONY: test-integrations
test-integrations: .venv-libraries/installed .venv-rllib/installed
	.venv-libraries/bin/pytest tests/integrations --ignore $(RLLIB_TESTS)
	.venv-rllib/bin/pytest $(RLLIB_TESTS)
