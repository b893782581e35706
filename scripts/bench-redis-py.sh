#!/usr/bin/env bash
# Starts a server with ironbloom and one with REDISBLOOM_SO, and runs bench/redis_py.py with the arguments.
set -euo pipefail
# shellcheck source=scripts/packages.sh
source "$(dirname "$0")/packages.sh"
cd "$root"

python=$(scripts/python.sh)
IRONBLOOM_SERVER=$(scripts/server.sh)
# shellcheck source=scripts/start-servers.sh
source scripts/start-servers.sh
urls=()
for module in "${IRONBLOOM_SO:-$root/ironbloom.so}" ${REDISBLOOM_SO:+"$REDISBLOOM_SO"}; do
    start_server "$(realpath "$module")"
    urls+=("redis://127.0.0.1:$port")
done
PYTHONPATH=examples/python "$python" bench/redis_py.py "${urls[@]}" "$@"
