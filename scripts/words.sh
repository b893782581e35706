#!/usr/bin/env bash
# Prints the folder that holds the word lists american-english-insane and polish, and installs
# them first if need be. They come from Debian's wamerican-insane (SCOWL) and wpolish (sjp.pl).
set -euo pipefail
# shellcheck source=scripts/packages.sh
source "$(dirname "$0")/packages.sh"

folder=${IRONBLOOM_WORDS:-/usr/share/dict}
if [ ! -r "$folder/american-english-insane" ] || [ ! -r "$folder/polish" ]; then
    if [ -n "${IRONBLOOM_WORDS:-}" ] || ! has apt-get; then
        fail "The word lists american-english-insane and polish are not in $folder." \
            "Take them from Debian's wamerican-insane and wpolish, and name their folder in IRONBLOOM_WORDS."
    fi
    install_once "$tools/words" from_debian wamerican-insane wpolish
    folder=$tools/words/usr/share/dict
fi
cd "$folder" && pwd
