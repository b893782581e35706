#!/usr/bin/env bash
# Runs fuzz targets one after another, and installs cargo-fuzz first if need be. It needs a C++ compiler.
#
# Usage: fuzz.sh INPUTS [TARGET...]
set -euo pipefail
# shellcheck source=scripts/packages.sh
source "$(dirname "$0")/packages.sh"

from_crates() { cargo install --debug --locked --root "$1" "$2"; }

if ! has cargo-fuzz; then
    install_once "$tools/cargo-fuzz" from_crates cargo-fuzz@0.13.2
    PATH=$tools/cargo-fuzz/bin:$PATH
fi
cd "$root"
inputs=$1
shift
# shellcheck disable=SC2046 # One word for each target.
[ $# -gt 0 ] || set -- $(cargo fuzz list)

# The decoders have no unsafe code, so checks of overflow find more than a sanitizer, on stable Rust.
for target in "$@"; do
    case $target in
    arguments | blob) longest=160 ;;
    *) longest=768 ;;
    esac
    cargo fuzz run --sanitizer none --release --debug-assertions --codegen-units 16 "$target" -- \
        -runs="$inputs" -seed=1 -max_len=$longest -timeout=10 -entropic_scale_per_exec_time=1 -print_final_stats=1
done
