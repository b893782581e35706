#!/usr/bin/env bash
# Packs the program and ironbloom.so into dist/: a tarball, and a .deb where dpkg-deb is installed.
#
# Usage: dist.sh PROGRAM
set -euo pipefail
cd "$(dirname "$0")/.."
umask 022

program=$1
version=$("$program" --version)
version=${version#ironbloom }
name=ironbloom-$version-$(uname -s | tr '[:upper:]' '[:lower:]')-$(uname -m)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
rm -rf dist
mkdir dist

# The program finds the module at ../lib/ironbloom from its own folder.
tree=$stage/$name
mkdir -p "$tree"/{bin,lib/ironbloom} \
    "$tree"/share/{doc/ironbloom/charts,bash-completion/completions,zsh/site-functions,fish/vendor_completions.d}
install -m 755 "$program" "$tree/bin/ironbloom"
install -m 755 ironbloom.so "$tree/lib/ironbloom/"
install -m 644 LICENSE-* docs/*.md "$tree/share/doc/ironbloom/"
install -m 644 docs/charts/*.svg "$tree/share/doc/ironbloom/charts/"
"$program" man "$tree/share/man/man1"
gzip -9n "$tree"/share/man/man1/*
"$program" completions bash >"$tree/share/bash-completion/completions/ironbloom"
"$program" completions zsh >"$tree/share/zsh/site-functions/_ironbloom"
"$program" completions fish >"$tree/share/fish/vendor_completions.d/ironbloom.fish"
tar --create --gzip --owner=0 --group=0 --file "dist/$name.tar.gz" --directory "$stage" "$name"

if command -v dpkg-deb >/dev/null && libc=$(getconf GNU_LIBC_VERSION 2>/dev/null); then
    mkdir -p "$stage/deb/DEBIAN"
    mv "$tree/share/zsh/site-functions" "$tree/share/zsh/vendor-completions"
    mv "$tree" "$stage/deb/usr"
    cat >"$stage/deb/DEBIAN/control" <<CONTROL
Package: ironbloom
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: The ironbloom project
Section: database
Priority: optional
Installed-Size: $(du -sk "$stage/deb/usr" | cut -f1)
Depends: libc6 (>= ${libc#glibc }), libgcc-s1
Suggests: redis-server | valkey-server
Description: Bloom and cuckoo filters for Redis and Valkey
 A server module with the BF and CF commands, and a program that works on
 filters in files, on a server and across a cluster.
CONTROL
    dpkg-deb --root-owner-group --build "$stage/deb" dist >/dev/null
else
    echo "NOT BUILT: the .deb, which takes dpkg-deb and glibc."
fi
ls dist/*
