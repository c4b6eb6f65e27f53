PYTHON ?= python3
SEED ?= 1
BIN := $(CURDIR)/.venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
PIP := "$(BIN)/python" -m pip install --quiet --disable-pip-version-check
PYTEST := "$(BIN)/pytest" -n auto --dist worksteal

# The folders at the top install inside the package `xledger`. For development, that package is a tree of links
# under build/, where mypy and import-linter can see it as users get it.
LINKS = $$(ls -d build/__editable__.*)
SOURCES := commands ledger migrations projections src/xledger
# The README lists these versions.
HOSTS := @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @github/copilot@1.0.102 @google/gemini-cli@0.72.0

.PHONY: demo lint quick test test-real tools soak bench docs links

demo: links
	"$(BIN)/python" examples/demo.py

lint: links
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	cd $(LINKS) && "$(BIN)/mypy" --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache
	cd $(LINKS) && "$(BIN)/lint-imports" --no-cache --no-logo ../../pyproject.toml

quick: links
	$(PYTEST) tests/rules tests/services

test: lint
	"$(BIN)/python" -m compileall -q $(LINKS)
	$(PYTEST)

# These tests need npm, micromamba, tmux, Chromium, and Debian's packages of Maven: see .ci/run.
# They spend much of their time waiting, so three run at once even on two cores.
test-real: links tools
	tests/real/hosts/isolated $(PYTEST) -n 3 tests/real/test_*.py tests/real/hosts/test_*.py

tools: .tools/installed .tools/hosts/installed

.tools/hosts/installed: Makefile
	npm install --silent --no-audit --no-fund --no-package-lock --save-exact --prefix .tools/hosts $(HOSTS)
	touch $@

.tools/installed: Makefile
	npm install --silent --no-audit --no-fund --no-package-lock --prefix .tools vitest@3 backlog.md@1 axe-core@4 @octokit/openapi@24 @octokit/graphql-schema@16
	micromamba create --yes --quiet --prefix "$(CURDIR)/.tools/conda" --override-channels --channel conda-forge actionlint gitea
	touch $@

soak: links
	"$(BIN)/python" -m tests.support.soak --seed $(SEED)
	"$(BIN)/python" -m tests.support.team.soak --seed $(SEED)

bench: links
	PATH="$$PATH:$(CURDIR)/.tools/node_modules/.bin" "$(BIN)/python" -m benchmarks

docs: links
	"$(BIN)/python" docs/make_reference.py

# The tree has one link for each file, so it is made again whenever a file has come or gone.
links: .venv/installed
	@find $(SOURCES) -type f -not -name '*.pyc' | sort > .venv/sources.now
	@test -d build && cmp -s .venv/sources.now .venv/sources || { \
	    $(PIP) --no-deps --no-build-isolation --config-settings editable_mode=strict --editable . && \
	    cp .venv/sources.now .venv/sources; }

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(PIP) --editable ".[dev]"
	rm -f .venv/sources
	touch $@
