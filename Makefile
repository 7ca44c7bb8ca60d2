PYTHON ?= python3
# Without bytecode, each of the many processes that the tests start would compile memtui again.
unexport PYTHONDONTWRITEBYTECODE
# The releases of Letta Code to test against. Any but PyPI's comes from npm: make test-letta LETTA=latest
LETTA_ON_PYPI := 0.34.12
PINNED_LETTA := $(LETTA_ON_PYPI) 0.34.98
LETTA := $(PINNED_LETTA)
# The releases of the other agents to test against.
CLAUDE_CODE := 2.1.358
CODEX := 0.177.3
OPENCLAW := 2026.9.6
HERMES := 0.19.0

BIN := .venv/bin
# Each stamp records a finished install, so it runs again only when what it installs has changed.
APP := .venv/.app-installed
DEV := .venv/.dev-installed
BROWSER_DRIVER := .venv/.browser-installed
FUZZER := .venv/.fuzzer-installed
TRAINER := .venv/.trainer-installed
PYPI_LETTA := .venv-letta/$(LETTA_ON_PYPI)
NPM_AGENTS := .venv-agents/npm/.installed-$(CLAUDE_CODE)-$(CODEX)-$(OPENCLAW)
PYPI_HERMES := .venv-agents/hermes/.installed-$(HERMES)

.PHONY: $(LETTA:%=test-letta-%) .venv-letta/latest/.installed
.PHONY: run install-tools test lint test-browser test-letta test-agents test-model test-install fuzz bench eval note-model snapshots reference screenshots tour

run: $(APP)
	@$(BIN)/memtui $(ARGS)

# Checks can run side by side only when none of them has to install anything first.
install-tools: $(BROWSER_DRIVER) $(PINNED_LETTA:%=.venv-letta/%/.installed) $(NPM_AGENTS) $(PYPI_HERMES)

test: $(DEV)
	$(BIN)/pytest -n auto --dist worksteal $(ARGS)

lint: $(DEV)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/mypy --strict --platform darwin --cache-dir .mypy_cache/darwin
	$(BIN)/mypy --strict --platform win32 --cache-dir .mypy_cache/win32
	$(BIN)/lint-imports

test-browser: $(BROWSER_DRIVER)
	$(BIN)/pytest -m browser tests/browser $(ARGS)

test-letta: $(DEV)
	@$(MAKE) --no-print-directory --jobs=2 --keep-going --output-sync $(LETTA:%=test-letta-%)

# Every run needs the pinned releases too, to move an agent from one release to another.
$(LETTA:%=test-letta-%): test-letta-%: .venv-letta/%/.installed $(PINNED_LETTA:%=.venv-letta/%/.installed)
	LETTA_UNDER_TEST=$* $(BIN)/python -m tests.letta.confine $(BIN)/pytest -m letta -o testpaths=tests/letta $(ARGS)

test-agents: $(DEV) $(NPM_AGENTS) $(PYPI_HERMES)
	$(BIN)/python -m tests.letta.confine $(BIN)/pytest -m agents -o testpaths=tests/real_agents $(ARGS)

test-model: $(DEV)
	$(BIN)/pytest -m model tests/history/test_meaning.py $(ARGS)

test-install: $(DEV)
	$(BIN)/python -m tests.install $(ARGS)

fuzz: $(FUZZER)
	$(BIN)/python -m tests.fuzz $(ARGS)

bench: $(BROWSER_DRIVER)
	$(BIN)/python -m scripts.bench $(ARGS)

eval: $(DEV)
	$(BIN)/python -m scripts.eval $(ARGS)

note-model: $(TRAINER)
	$(BIN)/python -m scripts.note_model

snapshots: $(DEV)
	UPDATE_SNAPSHOTS=1 $(BIN)/pytest -n auto tests/ui/test_snapshots.py $(ARGS)

reference: $(DEV)
	$(BIN)/python -m scripts.reference

screenshots: $(BROWSER_DRIVER)
	$(BIN)/python -m scripts.screenshots $(ARGS)

tour: $(DEV)
	$(BIN)/python -m scripts.tour

$(APP): pyproject.toml | .venv/bin/pip
	@echo "Installing memtui into .venv" >&2
	@$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

$(DEV): pyproject.toml | .venv/bin/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@ $(APP)

$(BROWSER_DRIVER): $(DEV)
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[browser]'
	@touch $@

$(FUZZER): $(DEV)
	$(BIN)/pip install --quiet --disable-pip-version-check 'atheris>=3,<4'
	@touch $@

$(TRAINER): $(DEV)
	$(BIN)/pip install --quiet --disable-pip-version-check 'scikit-learn>=1.5,<2'
	@touch $@

$(PYPI_LETTA)/.installed: | $(PYPI_LETTA)/bin/pip
	$(@D)/bin/pip install --quiet --disable-pip-version-check letta==$(LETTA_ON_PYPI)
	@touch $@

# Node comes first, so that Letta's install scripts run on the Node that will run Letta.
$(patsubst %,.venv-letta/%/.installed,$(filter-out $(LETTA_ON_PYPI),$(sort $(LETTA) $(PINNED_LETTA)))): .venv-letta/%/.installed:
	npm install --prefix $(@D) --no-audit --no-fund --loglevel=error node@24
	npm install --prefix $(@D) --no-audit --no-fund --loglevel=error @letta-ai/letta-code@$*
	@ln -sfn node_modules/.bin $(@D)/bin
	@touch $@

$(NPM_AGENTS):
	npm install --prefix $(@D) --no-audit --no-fund --loglevel=error node@24
	PATH="$(abspath $(@D))/node_modules/.bin:$$PATH" npm install --prefix $(@D) --no-audit --no-fund --loglevel=error \
		@anthropic-ai/claude-code@$(CLAUDE_CODE) @openai/codex@$(CODEX) openclaw@$(OPENCLAW)
	@ln -sfn node_modules/.bin $(@D)/bin
	@touch $@

$(PYPI_HERMES): | .venv-agents/hermes/bin/pip
	$(@D)/bin/pip install --quiet --disable-pip-version-check hermes-agent==$(HERMES)
	@touch $@

# pip is the last thing that venv creates, so an interrupted attempt is repeated.
.venv/bin/pip $(PYPI_LETTA)/bin/pip .venv-agents/hermes/bin/pip: %/bin/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || { \
		echo "memtui needs Python 3.11 or newer; $(PYTHON) is $$($(PYTHON) -V 2>/dev/null || echo missing)." >&2; \
		echo "Install one and name it, for example: make $(MAKECMDGOALS) PYTHON=python3.12" >&2; exit 1; }
	@$(PYTHON) -c 'import ensurepip, venv' 2>/dev/null || { \
		echo "$(PYTHON) cannot create a virtual environment: its ensurepip module is missing." >&2; \
		echo "On Debian or Ubuntu: sudo apt install $$($(PYTHON) -V | sed -E 's/Python ([0-9]+\.[0-9]+).*/python\1-venv/')" >&2; exit 1; }
	@$(PYTHON) -m venv $*
