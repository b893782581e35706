# shellcheck shell=bash
# Starts IRONBLOOM_SERVER on loopback, and stops it when the script ends. Sourced after packages.sh.

# shellcheck disable=SC2154 # packages.sh sets it.
scratch=$(mktemp -d "$tools/run.XXXXXX")
servers=()

stop_servers() {
    [ ${#servers[@]} -eq 0 ] || kill "${servers[@]}" || true
    wait
    rm -rf "$scratch"
}
trap stop_servers EXIT

# start_server MODULE [OPTIONS...]: sets `port`.
start_server() {
    local folder process
    for _ in {1..10}; do
        # A cluster also takes this port plus 10000, and both should lie below the ephemeral range.
        port=$((10000 + RANDOM % 10000))
        folder=$(mktemp -d "$scratch/server.XXXXXX")
        : >"$folder/log"
        "$IRONBLOOM_SERVER" --bind 127.0.0.1 --port "$port" --dir "$folder" --save '' \
            --loadmodule "$@" >"$folder/log" 2>&1 &
        process=$!
        # The log, unlike a reply on the port, cannot come from somebody else's server.
        for _ in {1..600}; do
            if grep -q 'Ready to accept connections' "$folder/log"; then
                servers+=("$process")
                return
            fi
            kill -0 "$process" 2>/dev/null || break
            sleep 0.1
        done
        kill "$process" 2>/dev/null || true
        grep -q 'Address already in use' "$folder/log" || break
    done
    fail "The server did not start:" "$(cat "$folder/log")"
}

# start_cluster MODULE: starts three primaries, and sets `port` to one of them.
start_cluster() {
    local cli=${IRONBLOOM_SERVER%-server}-cli nodes=() node
    for _ in 1 2 3; do
        start_server "$1" --cluster-enabled yes
        nodes+=("127.0.0.1:$port")
    done
    "$cli" --cluster create "${nodes[@]}" --cluster-yes >"$scratch/cluster.log" ||
        fail "$(cat "$scratch/cluster.log")"
    for node in "${nodes[@]}"; do
        for _ in {1..600}; do
            [[ $("$cli" -p "${node#*:}" CLUSTER INFO) == *cluster_state:ok* ]] && continue 2
            sleep 0.1
        done
        fail "The cluster's node $node did not come up."
    done
}
