FROM python:3.11.13-slim-bookworm

# Debian removes old versions from its archive, so a pinned one would soon break the build.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/*

WORKDIR /opt/lacre
COPY pyproject.toml constraints.txt README.md ./
COPY src src
ARG UV_COMPILE_BYTECODE=1
RUN pip install --no-cache-dir --constraint constraints.txt uv \
    && uv pip install --no-cache --python "$(command -v python)" \
        --constraint constraints.txt ".[production,xgboost]" \
    && pip uninstall --yes uv \
    && rm -r src
COPY dags dags
COPY deploy deploy

RUN useradd --uid 50000 --create-home lacre \
    && mkdir --parents /var/lacre/logs /var/lacre/airflow/lacre_dags /opt/lacre/studies \
    && chown --recursive lacre /var/lacre
USER 50000
