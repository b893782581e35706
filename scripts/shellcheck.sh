#!/usr/bin/env bash
# Runs shellcheck on every shell script of the project, and installs it first if need be.
set -euo pipefail
# shellcheck source=scripts/packages.sh
source "$(dirname "$0")/packages.sh"

if ! has shellcheck; then
    install_once "$tools/shellcheck" from_debian shellcheck
    PATH=$tools/shellcheck/usr/bin:$PATH
fi
cd "$root"
git ls-files -z '*.sh' .ci/run | xargs -0 shellcheck --external-sources
