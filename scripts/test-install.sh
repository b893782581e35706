#!/usr/bin/env bash
# Installs from dist/ and from the last commit into a scratch folder, and uses each installation.
set -euo pipefail
cd "$(dirname "$0")/.."
checkout=$PWD
build=$(cd "${CARGO_TARGET_DIR:-target}" && pwd)

server=$(scripts/server.sh)
client=${server%-server}-cli
scratch=$(mktemp -d)
scratch=$(cd "$scratch" && pwd -P)
pid=
trap '[ -z "$pid" ] || kill "$pid"; rm -rf "$scratch"' EXIT
unset IRONBLOOM_SO IRONBLOOM_EMBED IRONBLOOM_SERVER
PATH=$(dirname "$server"):$PATH
export XDG_DATA_HOME=$scratch/data
cd "$scratch"

expect() {
    [ "$1" = "$2" ] || { echo "Expected '$2', but got '$1'." >&2 && exit 1; }
}

# try PROGRAM MODULE
try() {
    expect "$("$1" module-path)" "$2"
    echo ada | "$1" add --quiet names.filter
    expect "$(printf 'ada\ngrace\n' | "$1" check names.filter)" ada
    rm names.filter

    "$1" serve -- --port 0 --unixsocket server.sock --save '' >server.log &
    pid=$!
    for _ in {1..300}; do
        [ -S server.sock ] && break
        sleep 0.1
    done
    expect "$("$client" -s server.sock BF.ADD names ada)" 1
    kill "$pid"
    wait "$pid"
    pid=
    echo "Works: $1"
}

mkdir tarball
tar --extract --file "$checkout"/dist/*.tar.gz --strip-components 1 --directory tarball
try tarball/bin/ironbloom "$scratch/tarball/lib/ironbloom/ironbloom.so"

if command -v dpkg-deb >/dev/null; then
    dpkg-deb --extract "$checkout"/dist/*.deb deb
    try deb/usr/bin/ironbloom "$scratch/deb/usr/lib/ironbloom/ironbloom.so"
else
    echo "NOT RUN: the .deb, because dpkg-deb is not installed."
fi

# In the checkout's build folder, which has the dependencies compiled.
"${CARGO:-cargo}" install --quiet --locked --git "file://$checkout" --root cargo --target-dir "$build" ironbloom-cli
try cargo/bin/ironbloom "$XDG_DATA_HOME/ironbloom/ironbloom.so"

cd "$checkout"
"${CARGO:-cargo}" package --quiet --locked --allow-dirty --package ironbloom
echo "Works: cargo package"
