#!/usr/bin/env bash
# Lints and tests the examples and the clients on IRONBLOOM_SERVER, with ironbloom.so as it was last built.
#
# Usage: test-clients.sh [java | php | python | node | go | rust]...
# The python suite runs the ironbloom command that IRONBLOOM_PROGRAM names.
set -euo pipefail
# shellcheck source=scripts/packages.sh
source "$(dirname "$0")/packages.sh"
cd "$root"

test_java() {
    local project
    for project in examples/spring-boot clients/jedis; do
        # The quick compiler halves the processor time of such short runs.
        JAVA_TOOL_OPTIONS=-XX:TieredStopAtLevel=1 mvn --batch-mode --no-transfer-progress \
            -Dmaven.repo.local="$tools/maven" --file "$project" spotless:check test
    done
}

test_php() {
    PATH=$(scripts/php.sh):$PATH
    cd examples/php
    phpcs --standard=PSR12 .
    phpunit
}

test_python() {
    local python
    python=$(scripts/python.sh)
    "$python" -m ruff format --check bench clients/python examples/python
    "$python" -m ruff check bench clients/python examples/python
    "$python" -m mypy --strict --allow-untyped-calls --exclude /test_ bench examples/python
    "$python" -m pytest clients/python examples/python
}

test_node() {
    cd clients/node
    npm ci --no-audit --no-fund --cache "$tools/npm"
    npm run lint
    npm test
}

test_go() {
    export GOMODCACHE=$tools/go/modules GOCACHE=$tools/go/build
    # Without inlining, go-redis compiles sooner.
    export GOFLAGS='-modcacherw -gcflags=all=-l'
    cd clients/go
    gofmt -d .
    go vet
    go test -count 1 -v
}

# `make lint` covers its formatting and lints.
test_rust() {
    "${CARGO:-cargo}" test --locked --package ironbloom-client-tests
}

[ $# -gt 0 ] || set -- java php python node go rust
for suite; do
    declare -F "test_$suite" >/dev/null || fail "The suites are java, php, python, node, go and rust."
done

IRONBLOOM_SERVER=$(scripts/server.sh)
export IRONBLOOM_SERVER IRONBLOOM_SO=${IRONBLOOM_SO:-$root/ironbloom.so}
# shellcheck source=scripts/start-servers.sh
source scripts/start-servers.sh
start_server "$IRONBLOOM_SO"
export REDIS_URL=redis://127.0.0.1:$port
start_cluster "$IRONBLOOM_SO"
export REDIS_CLUSTER_NODE=127.0.0.1:$port TMPDIR=$scratch
echo "Testing $* on $("$IRONBLOOM_SERVER" --version)"

# The suites run at once, because they spend most of their time waiting for downloads.
processes=()
for suite; do
    "test_$suite" >"$scratch/$suite.log" 2>&1 &
    processes+=($!)
done
failed=()
for process in "${processes[@]}"; do
    wait "$process" || failed+=("$1")
    printf '\n== %s\n' "$1"
    cat "$scratch/$1.log"
    shift
done
[ ${#failed[@]} -eq 0 ] || fail "These suites failed: ${failed[*]}"
