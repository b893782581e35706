#!/usr/bin/env bash
# Runs the server tests on one server, with ironbloom.so as it was last built.
#
# Usage: test-server.sh SERVER [TEST ARGUMENTS...]
# SERVER is as for server.sh, and may be empty. The arguments go to the test program.
# PACKAGE names another crate whose tests need a server.
set -euo pipefail
cd "$(dirname "$0")/.."

IRONBLOOM_SERVER=$(scripts/server.sh "${1:-}")
export IRONBLOOM_SERVER
arguments=("${@:2}")
banner=$("$IRONBLOOM_SERVER" --version)
version=${banner#* v=}
echo "Testing on $banner"

if IRONBLOOM_WORDS=$(scripts/words.sh); then
    export IRONBLOOM_WORDS
elif command -v apt-get >/dev/null; then
    exit 1
else
    echo "NOT RUN: the tests on real words."
    arguments+=(--skip real_words)
fi

if [ -z "${REDISBLOOM_SO:-}" ]; then
    echo "NOT RUN: the tests beside RedisBloom, because REDISBLOOM_SO is not set."
elif [ "${version%%.*}" -lt 8 ]; then
    echo "NOT RUN: the tests beside RedisBloom, which does not load on a server this old."
else
    arguments+=(--include-ignored)
fi

# Tests spend much of their time waiting for servers, so more of them run at once than there are cores.
export RUST_TEST_THREADS=${RUST_TEST_THREADS:-6}
exec "${CARGO:-cargo}" test --locked --package "${PACKAGE:-ironbloom-server-tests}" --tests -- ${arguments[@]+"${arguments[@]}"}
