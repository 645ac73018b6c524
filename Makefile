PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
INSTALLED := .venv/installed
PYTEST := $(BIN)/pytest --durations 20
export PATH := $(BIN):$(PATH)

.PHONY: run test lint test-slow test-budgets test-services test-cluster test-install test-pretrained benchmarks up down constraints

run: $(INSTALLED)  ## Run an example study through Airflow
	mkdir -p example
	cd example && { test -f anes96.yaml || $(BIN)/lacre init --example; } && $(BIN)/lacre run anes96.yaml

test: lint  ## Linters and the quick tests
	$(PYTEST) -n 2 --dist worksteal

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-slow: $(INSTALLED)  ## Whole studies on real data
	$(PYTEST) -n 2 --dist worksteal -m slow

test-budgets: $(INSTALLED)  ## Studies with a few seconds to spend, on a machine that is not busy
	$(PYTEST) -n 2 -m budgets

test-services: $(INSTALLED)  ## Needs chromium, PostgreSQL and pdflatex
	$(PYTEST) -m services

test-cluster: $(INSTALLED)  ## Needs PostgreSQL, redis-server, weed, curl and docker-compose
	$(PYTEST) -m cluster

test-install: $(INSTALLED)  ## Needs python3.12, python3.13 and Debian's apt-get
	$(PYTEST) -m install

# PyTorch goes into a layer over the main environment, which thus stays without it.
test-pretrained: $(INSTALLED)  ## Needs a package index and the model hub
	$(BIN)/python -m venv --without-pip .venv/pretrained
	$(BIN)/python -c 'import site; print(f"import site; site.addsitedir({site.getsitepackages()[0]!r})")' \
		> "$$(echo .venv/pretrained/lib/*/site-packages)/main.pth"
	$(BIN)/uv pip install --quiet --python .venv/pretrained --constraint constraints.txt \
		$(addprefix --find-links=,$(PIP_FIND_LINKS)) torch==2.13.0 sentence-transformers chronos-forecasting
	.venv/pretrained/bin/python -m pytest -m slow -k "encoder or chronos" \
		tests/stages/test_text.py tests/stages/test_series.py

benchmarks: $(INSTALLED)  ## All but the comparison of accuracy, which takes two hours
	$(BIN)/python benchmarks/simulation.py
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/building.py

up: .env  ## The production stack, with Docker
	mkdir -p studies
	sh deploy/compose.sh up --build --detach
	@echo "Airflow http://$$(docker compose port api-server 8080) (user admin; AIRFLOW_PASSWORD in .env)"
	@echo "MLflow  http://$$(docker compose port mlflow 5000)"

down:
	docker compose down

.env:
	$(PYTHON) deploy/secrets_file.py .env

constraints: $(INSTALLED)
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 \
		--extra dev --extra production --extra xgboost \
		--no-header --no-annotate pyproject.toml --output-file constraints.txt

$(INSTALLED): pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python \
		--constraint constraints.txt --editable ".[dev,production,xgboost]"
	$(BIN)/python -m compileall -q src
	touch $@
