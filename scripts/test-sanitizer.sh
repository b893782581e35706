#!/usr/bin/env bash
# Runs the server tests on a module built with AddressSanitizer. It needs Linux and GCC's libasan.
#
# Usage: test-sanitizer.sh [TEST ARGUMENTS...]
set -euo pipefail
cd "$(dirname "$0")/.."

# The sanitizer can replace the allocator of Debian's Redis only: other builds have theirs inside.
server=$(scripts/server.sh debian)
host=$(rustc --print host-tuple)
folder=$PWD/target/sanitizer
RUSTC_BOOTSTRAP=1 RUSTFLAGS="-Zsanitizer=address -Zexternal-clangrt" \
    cargo build --locked --package ironbloom-module --target "$host" --target-dir "$folder" \
    --config profile.dev.package.ironbloom.opt-level=1

rm -f "$folder"/report.*
cat >"$folder/redis-server" <<WRAPPER
#!/bin/sh
export ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1:quarantine_size_mb=16:log_path="$folder/report"
LD_PRELOAD="$(gcc -print-file-name=libasan.so)" exec "$server" "\$@"
WRAPPER
printf '#!/bin/sh\nexec "%s" "$@"\n' "$(dirname "$server")/redis-cli" >"$folder/redis-cli"
chmod +x "$folder"/redis-{server,cli}

status=0
IRONBLOOM_SO=$folder/$host/debug/libironbloom_module.so scripts/test-server.sh "$folder/redis-server" "$@" || status=$?
# A report from a forked child may have failed no test.
if grep --no-messages "ERROR: AddressSanitizer" "$folder"/report.*; then
    exit 1
fi
exit $status
