#!/usr/bin/env bash
# Checks the PHP example's types with Mago. Debian packages no such checker, so the first run compiles it.
set -euo pipefail
# shellcheck source=scripts/packages.sh
source "$(dirname "$0")/packages.sh"

# Unoptimised, it builds far sooner and still checks the example in a second.
from_crates() {
    # A shared build folder would stay locked meanwhile.
    unset CARGO_TARGET_DIR
    CARGO_PROFILE_DEV_DEBUG=false CARGO_INCREMENTAL=0 "${CARGO:-cargo}" install --quiet --locked --debug --root "$@"
}

version=1.59.0
install_once "$tools/mago-$version" from_crates "mago@$version"
cd "$root/examples/php"
MAGO_LOG=info "$tools/mago-$version/bin/mago" analyze --minimum-report-level error
