#!/usr/bin/env bash
# Prints the path of a Python with redis-py and the Python tools, and installs them first if need be.
set -euo pipefail
# shellcheck source=scripts/packages.sh
source "$(dirname "$0")/packages.sh"

from_pypi() {
    python3 -c 'import sys; sys.exit(sys.version_info < (3, 15))' || fail "This takes Python 3.15 or later as python3."
    python3 -m venv "$1"
    "$1/bin/pip" install --quiet --no-cache-dir --no-compile --requirement "$2"
}

# A change of versions gets a new folder.
folder=$tools/python-$(cat "$root/.python-version" "$root"/{clients,examples}/python/requirements.txt | cksum | cut -d ' ' -f 1)
install_once "$folder" from_pypi "$root/clients/python/requirements.txt"
echo "$folder/bin/python"
