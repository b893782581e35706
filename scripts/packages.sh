# shellcheck shell=bash
# Installs packages into the tools folder, without root. Sourced by the other scripts.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
tools=${IRONBLOOM_TOOLS:-$root/.tools}
mkdir -p "$tools"
tools=$(cd "$tools" && pwd)

has() { command -v "$1" >/dev/null; }

fail() {
    printf '%s\n' "$@" >&2
    exit 1
}

# install_once FOLDER INSTALLER ARGS...: an interrupted install leaves no marker, so it is redone.
install_once() {
    local folder=$1 installer=$2
    shift 2
    [ -e "$folder/.installed" ] && return
    echo "Installing $* into $folder" >&2
    rm -rf "$folder"
    "$installer" "$folder" "$@" >&2
    touch "$folder/.installed"
}

# from_conda FOLDER SPEC
from_conda() {
    has micromamba || fail "Installing $2 takes micromamba, which is not on PATH."
    micromamba create --quiet --yes --prefix "$1" --override-channels --channel conda-forge "$2"
}

# from_debian FOLDER PACKAGE...: unpacks the packages, and the libraries they need that the system lacks.
from_debian() {
    local folder=$1 libraries package
    shift
    has apt-get || fail "Installing $* takes apt-get, which is not on PATH."
    # The system's package lists may be stale or absent, and only root can refresh them.
    local apt=(apt-get -qq -o "Dir::State::Lists=$tools/apt/lists" -o "Dir::Cache=$tools/apt/cache"
        -o "APT::Sandbox::User=$(id -un)")
    mkdir -p "$folder/packages" "$tools/apt/lists/partial" "$tools/apt/cache/archives/partial"
    "${apt[@]}" update || echo "Some package lists could not be refreshed; trying the rest."
    libraries=$("${apt[@]}" --simulate --no-install-recommends install "$@" | awk '/^Inst (lib|php)/ { print $2 }')
    # shellcheck disable=SC2086 # One word for each library.
    (cd "$folder/packages" && "${apt[@]}" download "$@" $libraries)
    for package in "$folder"/packages/*.deb; do
        dpkg-deb --extract "$package" "$folder"
    done
    rm -r "$folder/packages"
}
