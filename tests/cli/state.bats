#!/usr/bin/env bats
# The local state file, and clocks that disagree.

load helpers

# with_clock OFFSET ARG...: ratelim on a host whose clocks are off by OFFSET.
with_clock() {
    timeout "$TIME_LIMIT" faketime -f "$1" "$RATELIM" "${@:2}" 3>&-
}

@test "state is private, under XDG_STATE_HOME or --state-dir" {
    exits 0 ratelim try --id a -r 1/h
    [[ $(find "$XDG_STATE_HOME/ratelim" -type f) ]]
    equal "open to others" "$(find "$XDG_STATE_HOME/ratelim" -perm /077)" ''
    exits 0 ratelim try --id a -r 1/h --state-dir elsewhere
}

@test "without an id nothing is stored" {
    echo true | exits 0 ratelim -r 1/h
    equal files "$(find "$HOME" -type f)" ''
}

@test "keys are stored under a hash" {
    exits 0 ratelim try --id a -r 1/h --key ann@example.com
    lacks ann@example.com "$XDG_STATE_HOME"/ratelim/*/state.*
}

@test "a damaged file gets an error, not a fresh burst" {
    exits 0 ratelim try --id a -r 1/h
    for file in "$XDG_STATE_HOME"/ratelim/*/state.*; do
        seq 2000 >"$file"
    done
    ratelim try --id a -r 1/h >out 2>err && fail "granted"
    says 'damaged|not a database' state/ratelim
}

@test "state saved under a clock that is ahead costs at most one window" {
    skip_if_sanitized "faketime cannot be loaded beside ASan"
    start_server
    urls 3 | exits 0 with_clock +1d --id a -r 3/500ms
    urls 6 | exits 0 ratelim --id a -r 3/500ms
    requests 'length == 9 and (.[3:] | span) >= 500'
}

@test "a run a month later still finds the stored limit" {
    skip_if_sanitized "faketime cannot be loaded beside ASan"
    start_server
    exits 0 ratelim try --id a -r 2/h
    urls 3 | exits 75 with_clock +32d --id a --max-wait 1s
    request_count 2
}

@test "hosts whose clocks are ten seconds apart obey one limit through Redis" {
    skip_if_sanitized "faketime cannot be loaded beside ASan"
    start_server
    start_redis
    urls 25 >list
    spawn here "$RATELIM" --redis "$REDIS_URL" -r 10/300ms list
    exits 0 with_clock +10s --redis "$REDIS_URL" -r 10/300ms list
    ends 0 "$PID"
    referee '.requests == 50 and .fullest <= 10' 300
}
