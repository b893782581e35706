#!/usr/bin/env bash
# Prints the path of a server, and installs it first if need be. Its client is beside it.
#
# Usage: server.sh [redis-6.2 | redis-7.2 | redis-8.8 | valkey-9.1 | debian | PATH]
# With no argument: IRONBLOOM_SERVER, else the server on PATH, else one that can be installed.
set -euo pipefail
# shellcheck source=scripts/packages.sh
source "$(dirname "$0")/packages.sh"

# The unpacked programs need wrappers to find the libraries that were unpacked with them.
debian_redis() {
    local folder=$1 program
    from_debian "$@"
    mkdir "$folder/bin"
    for program in redis-server redis-cli redis-benchmark; do
        cat >"$folder/bin/$program" <<'WRAPPER'
#!/bin/sh
usr=$(dirname "$0")/../usr
LD_LIBRARY_PATH=$(printf '%s:' "$usr"/lib/*-linux-*)$usr/lib exec "$usr/bin/$(basename "$0")" "$@"
WRAPPER
        chmod +x "$folder/bin/$program"
    done
}

default_server() {
    if has redis-server; then
        command -v redis-server
    elif has valkey-server; then
        command -v valkey-server
    elif has micromamba; then
        echo redis-8.8
    elif has apt-get; then
        echo debian
    else
        fail "Found no redis-server or valkey-server, and neither micromamba nor apt-get to install one." \
            "Install Redis (6.2 or later) or Valkey, and put it on PATH or in IRONBLOOM_SERVER."
    fi
}

name=${1:-${IRONBLOOM_SERVER:-$(default_server)}}
case $name in
redis-[0-9]* | valkey-[0-9]*)
    program=${name%%-*}-server
    install_once "$tools/$name" from_conda "$program=${name#*-}"
    echo "$tools/$name/bin/$program"
    ;;
debian)
    install_once "$tools/$name" debian_redis redis-server redis-tools
    echo "$tools/$name/bin/redis-server"
    ;;
*)
    path=$(command -v "$name") || fail "$name is not a program, redis-VERSION, valkey-VERSION or debian."
    echo "$(cd "$(dirname "$path")" && pwd)/$(basename "$path")"
    ;;
esac
