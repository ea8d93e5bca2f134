#!/usr/bin/env bats
# Refusals that mean: not done, slow down.

load helpers

setup_test() {
    start_server
}

@test "a 429 holds the origin for Retry-After, and uses no retry" {
    { echo "$URL/a?status=429&header=Retry-After:1.5&then" && urls 2; } |
        exits 0 ratelim -j 1 -k --retry 0 -X POST
    prints /a /1 /2
    requests 'gaps[0] >= 1500 and paths == ["/a", "/1", "/2", "/a"]'
    stats '.throttled == 1 and .retries == 0'
}

@test "a pause holds no other origin" {
    printf '%s\n' "$(host a)/a?status=429&header=Retry-After:3600" "$(host b)/"{1,2,3} >list
    spawn run "$RATELIM" -j 1 list
    wait_until has_lines 3 run.out
    request_count 4
}

@test "a Retry-After that makes no sense never means at once" {
    local value n=0 pids=()
    for value in '' -3 12abc 0; do
        echo "$URL/$((++n))?status=429&header=Retry-After:$value&then" >"list$n"
        spawn "run$n" "$RATELIM" "list$n"
        pids+=("$PID")
    done
    ends 0 "${pids[@]}"
    requests 'length == 8 and (map(select(.path != "/4")) | group_by(.path) | all(span >= 400))'
}

@test "a Retry-After of thirty digits does not wrap round" {
    urls 1 "?status=429&header=Retry-After:$(printf '9%.0s' {1..30})" | exits 75 ratelim --max-wait 300ms
    request_count 1
}

@test "a wait beyond --max-wait ends the run at once with 75, naming the wait" {
    urls 3 '?status=429&header=Retry-After:86400' | exits 75 ratelim -j 1 --max-wait 5s --json
    says '1d|24h|23h59'
    results 'map(.status) == ["not_run", "not_run", "not_run"]'
    request_count 1
}

@test "a Retry-After date is read against the reply's own Date" {
    local date='Sun,+06+Nov+1994+08:49'
    urls 1 "?status=429&header=Date:$date:37+GMT&header=Retry-After:$date:39+GMT&then" | exits 0 ratelim
    requests 'length == 2 and span >= 2000'
}

@test "a long wait is announced with its end" {
    urls 1 '?status=429&header=Retry-After:600' >list
    spawn run "$RATELIM" list
    wait_until grep -qE 'until.*[0-9]{2}:[0-9]{2}' run.err
}

@test "a 403 that speaks of a secondary rate limit pauses, and the job then succeeds" {
    urls 1 '?status=403&body=You+have+exceeded+a+secondary+rate+limit&header=Retry-After:1&then' |
        exits 0 ratelim --retry 0
    requests 'length == 2 and span >= 1000'
}

@test "a billing stop ends promptly with its cause" {
    echo '{"error":{"type":"insufficient_quota","message":"Check your plan and billing."}}' >stop.json
    urls 1 '?status=429&file=stop.json&header=Content-Type:application/json' >list
    ratelim list 2>err && fail "succeeded"
    says 'insufficient_quota|billing'
    request_count 1
}

@test "--throttle-status names further statuses" {
    urls 1 '?status=420&header=Retry-After:0.1&then' | exits 0 ratelim --throttle-status 420 --retry 0
    stats '.throttled == 1'
}

@test "--throttle-exit and --throttle-match throttle commands" {
    printf '%s\n' 'test -e a || { touch a; exit 9; }' \
        'test -e b || { touch b; echo "Slow down" >&2; exit 1; }' 'echo Slow down' |
        exits 0 ratelim --throttle-exit 9 --throttle-match 'Slow +down' --retry 0
    prints 'Slow down'
    stats '.throttled == 2 and .attempts == 5'
}
