#!/bin/sh
# `docker compose`, told how many tasks the workers can take at once: Compose cannot multiply.
set -eu

# As in Compose, the shell's variable wins over .env, and .env over the default.
setting() {
    value=$(printenv "$1" || sed -n "s/^$1=[\"']\{0,1\}\([0-9]*\).*/\1/p" .env | tail -n 1)
    echo "${value:-$2}"
}

slots=$(($(setting LACRE_WORKERS 2) * $(setting LACRE_WORKER_SLOTS 2)))
LACRE_TOTAL_SLOTS=$(setting LACRE_TOTAL_SLOTS "$slots") exec docker compose "$@"
