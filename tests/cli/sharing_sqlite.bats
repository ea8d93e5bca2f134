#!/usr/bin/env bats
# Runs that share an id. The file's name picks the store.

load helpers

setup_test() {
    start_server
    use_store_of_file
    export RATELIM_ID=api
}

# start_run NAME ARG...: in the background; adds it to PIDS.
start_run() {
    spawn "$1" "$RATELIM" "${@:2}"
    PIDS+=("$PID")
}

# run_as NAME COUNT OPTION...: start a run whose requests show as NAME's.
run_as() {
    URL=$(host "$1") urls "$2" >"$1.list"
    start_run "$1" "${@:3}" "$1.list"
}

has_waiters() {
    ratelim status --json | holds ".[0].waiters == $1" 2>/dev/null
}

@test "runs stay inside one limit together, and take turns" {
    # All four are queued before the first start, however slowly they get going.
    spawn holder "$RATELIM" exec -r 20/300ms --slots 1 -- sh -c "$(held_job holder)"
    wait_until test -e holder
    for name in a b c d; do
        run_as "$name" 30 -r 20/300ms --slots 100
    done
    wait_until has_waiters 4
    touch holder.release
    ends 0 "${PIDS[@]}"
    referee '.requests == 120 and .fullest <= 20
             and ([.hosts[].first_ms] | max) < ([.hosts[].last_ms] | min)' 300
}

@test "keys and --total-rate are shared" {
    for name in a b c; do URL=$(host "$name") urls 4; done >list
    for run in 1 2; do
        start_run "run$run" --per-host -r 3/300ms --total-rate 7/300ms list
    done
    ends 0 "${PIDS[@]}"
    referee '.requests == 24 and .fullest <= 7 and all(.hosts[]; .fullest <= 3)' 300
}

@test "a run remembers what the last one spent" {
    urls 3 | exits 0 ratelim -r 5/h
    urls 3 | exits 75 ratelim -r 5/h --max-wait 1s
    request_count 5
}

@test "a pause that one run learns holds another, and status shows it" {
    urls 1 '?status=429&header=Retry-After:3600' | exits 75 ratelim -r 100/s --max-wait 1s
    urls 1 | exits 75 ratelim -r 100/s --max-wait 1s
    request_count 1
    exits 0 ratelim status
    grep -qi pause out
}

@test "priority counts across runs" {
    run_as low 200 -r 4/200ms
    wait_for_requests 4
    run_as high 16 -r 4/200ms --priority 9
    ends 0 "$PID"
    requests 'sort_by(.ms) | map(.headers.host | startswith("high")) | rindex(true) - index(true) < 24'
}

@test "live runs with different limits obey the strictest, with a warning" {
    run_as strict 100 -r 5/300ms
    wait_for_requests 5
    URL=$(host loose) urls 10 | exits 0 ratelim -r 100/300ms
    says 'strict|differ'
    referee '.fullest <= 5' 300
}

@test "--slots bounds what is in flight over all runs" {
    urls 4 '?delay=150' >list
    for run in 1 2 3; do
        start_run "run$run" -r 1000/s --slots 2 list
    done
    ends 0 "${PIDS[@]}"
    referee '.requests == 12 and .in_flight <= 2'
}

@test "slots and a total that no live run declares end when a rate is given" {
    exits 0 ratelim exec --key a -r 100/s --total-rate 1/h --slots 1 -- true
    exits 75 ratelim try --key a
    exits 0 ratelim try --key a -r 100/s
    exits 0 ratelim status --key a --json
    answer '.slots == null and (.limits | length) == 1'
}

@test "commands and try obey a quota that replies announced" {
    start_server --service github --limit 4 --window 3600000
    urls 2 | exits 0 ratelim
    exits 0 ratelim try
    printf 'echo %s\n' a b | exits 75 ratelim --max-wait 1s
    prints a
    exits 75 ratelim try
}

@test "each resource has its own quota source, which a keyed try obeys too" {
    jq -n '{resources: {core: {remaining: 1}, search: {remaining: 2}}}
           | .resources[] += {limit: 9, reset: (now + 3600 | floor)}' >quota.json
    echo true | exits 0 ratelim --key a --quota-cmd 'cat quota.json'
    exits 75 ratelim try --key b -r 100/s
    seq 5 | exits 75 ratelim --key a --quota-cmd 'cat quota.json' --quota-resource search \
        --max-wait 1s -- true
    stats '.jobs.ok == 2'
}
