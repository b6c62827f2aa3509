PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
HAS_CHROMIUM := command -v chromium >/dev/null || command -v chromium-browser >/dev/null

.PHONY: run test lint browser debian-chromium proxy

run: .venv/.app
	$(BIN)/affectory serve $(ARGS)

# Two processes with a thread each: idle OpenMP threads spin, and would starve the other.
test: .venv/.dev browser proxy
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist worksteal $(ARGS)

# mypy needs the tree under the package's name.
lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p .venv/typed && ln -sfn ../.. .venv/typed/affectory
	cd .venv/typed && ../bin/mypy --config-file affectory/pyproject.toml --cache-dir ../mypy-cache -p affectory
	$(BIN)/lint-imports --no-cache

.venv/pyvenv.cfg: .python-version
	$(PYTHON) -m venv --clear .venv

.venv/.app: .venv/pyvenv.cfg pyproject.toml requirements.txt
	$(BIN)/pip install --quiet -r requirements.txt
	touch $@

.venv/.dev: .venv/.app
	$(BIN)/pip install --quiet -r requirements.txt -e '.[dev]'
	touch $@

browser: debian-chromium .venv/.dev
	@$(HAS_CHROMIUM) || $(BIN)/playwright install chromium

debian-chromium:
	@$(HAS_CHROMIUM) || [ "$$(id -u)" != 0 ] \
	  || { apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq chromium; } || true

# Unpacked and not installed, as Debian's package would start a web server. Without Caddy, one test skips.
proxy: .venv/.dev
	@command -v caddy >/dev/null || [ -x .venv/caddy/usr/bin/caddy ] || ! command -v apt-get >/dev/null \
	  || (cd .venv && { apt-get download -qq caddy || { apt-get update -qq && apt-get download -qq caddy; }; } \
	      && dpkg -x caddy_*.deb caddy && rm caddy_*.deb) || true
