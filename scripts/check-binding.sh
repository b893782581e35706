#!/usr/bin/env bash
# Compares the binding's functions and constants with a server's redismodule.h or valkeymodule.h.
#
# Usage: check-binding.sh HEADER
# It needs a C++ compiler. A pointer matches any pointer, and a number any of its kind and size.
set -euo pipefail
header=$(realpath "${1:?Usage: check-binding.sh HEADER}")
cd "$(dirname "$0")/../crates/ironbloom-host/src/ffi"

if grep -q 'ValkeyModule_Alloc)' "$header"; then prefix=ValkeyModule; else prefix=RedisModule; fi

# One line for each function: its name, its result and its parameters, as C++ types.
functions() {
    sed -n '/^functions! {/,/^}/p' functions.rs | sed 's|//.*||' | tr -d '\n' | grep -oE 'fn [A-Z][^;]*' |
        sed -E 's/(\*(mut|const) )+\w+|\w+Fn\b/Pointer/g; s/\)$/) -> void/; s/fn (\w+)\((.*)\) -> (\w+)/\1 \3(\2)/'
}

# One line for each constant: its name in the header, and its value.
constants() {
    sed -nE 's/^pub\(crate\) const (\w+): \w+ = (.*);/\1 \2/p' types.rs |
        sed -E 's/^FLAG_REPLICA /FLAG_SLAVE /; s/^FLAG_/CTX_FLAGS_/; s/^OPEN_//; s/^API_VERSION/APIVER_1/
            s/^OPTION_(HANDLE)/OPTIONS_\1/; s/^KEY_/CMD_KEY_/; s/^ARG_(OPTIONAL|MULTIPLE)/CMD_&/; s/^ARG_/ARG_TYPE_/
            s/^BEGIN_SEARCH/KSPEC_BS/; s/^FIND_KEYS/KSPEC_FK/; /^TYPE_METHODS_VERSION/d'
}

# Gives each line of its input to `assertion`, unless the header lacks the name.
each() {
    local start=$1 assertion=$2 name ours
    while read -r name ours; do
        if grep -qw "$start$name" "$header"; then
            echo "static_assert($assertion($start$name, $ours), \"$name differs\");"
        else
            echo "not in this header: $start$name" >&2
        fi
    done
}

{
    cat <<'CODE'
#include <type_traits>
using Pointer = void *; using c_int = int; using c_long = long; using u32 = unsigned;
using usize = size_t; using u64 = uint64_t; using i64 = int64_t; using f64 = double;
struct Event { u64 id, dataver; };
template <class T> struct Class {
    using Type = char[std::is_pointer_v<T> ? 100 : sizeof(T) + 20 * std::is_floating_point_v<T>];
};
template <> struct Class<void> { using Type = void; };
template <class R, class... A> struct Class<R(A...)> {
    using Type = void(typename Class<R>::Type *, typename Class<A>::Type *...);
};
template <class R, class... A> struct Class<R(A..., ...)> { using Type = typename Class<R(A...)>::Type *; };
#define SAME(theirs, ...) \
    std::is_same_v<Class<std::remove_pointer_t<decltype(theirs)>>::Type, Class<__VA_ARGS__>::Type>
#define EQUAL(theirs, ours) (theirs) == (ours)
CODE
    functions | each "${prefix}_" SAME
    constants | each "${prefix^^}_" EQUAL
} | "${CXX:-c++}" -std=c++17 -fsyntax-only -w -include "$header" -x c++ -
echo "The binding agrees with $header."
