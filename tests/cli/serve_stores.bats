#!/usr/bin/env bats
# ratelim serve on a shared store, and while that is down.

load helpers
load helpers/serve

setup_test() {
    start_redis
}

two_instances_admit_exactly() {
    start_serve -r 100/hour --store-timeout 20s "$@"
    local first=$SERVE
    start_serve -r 100/hour --store-timeout 20s "$@"
    statuses 250 "$first/check" >one &
    statuses 250 "$SERVE/check" >two
    wait $!
    equal statuses "$(cat one two | tally)" "200:100 429:400"
    stop_serve
}

@test "two instances on one Redis admit exactly the limit" {
    two_instances_admit_exactly --redis "$REDIS_URL"
}

@test "two instances on one SQLite file admit exactly the limit" {
    two_instances_admit_exactly --id site
}

# Sets ELAPSED_US.
admits_several_at_once() {
    local start=${EPOCHREALTIME/./}
    statuses 5 "$SERVE/check" >out
    ELAPSED_US=$((${EPOCHREALTIME/./} - start))
    (($(grep -c 200 out) >= 4))
}

@test "a distant store grants starts ahead of time, and each reply waits for its own" {
    start_relay "$REDIS_PORT" 40 0
    start_serve -r 1/100ms --algorithm bucket --redis "redis://127.0.0.1:$PORT" --store-timeout 20s
    wait_until admits_several_at_once
    ((ELAPSED_US >= 300000))
    stop_serve
}

@test "a check is refused at once, however far ahead a distant process has the others plan" {
    start_serve -r 1/2s --redis "$REDIS_URL"
    local era
    era=$(redis keys '*:era')
    redis set "${era%era}slowest" '250000 1'
    curl -s -o /dev/null -o /dev/null -w '%{http_code}\n' "$SERVE/check" "$SERVE/check" >out
    prints 200 429
    stop_serve
}

@test "try and reset see the keys of serve, and the store sees only hashes" {
    export RATELIM_REDIS=$REDIS_URL
    start_serve -r 1/hour --key-header X-Api-Key
    gets 200 "$SERVE/check" -H 'X-Api-Key: hunter2'
    redis --scan >keys
    [[ -s keys ]]
    lacks hunter2 keys
    exits 75 ratelim try -r 1/hour --key hunter2
    exits 0 ratelim reset --key hunter2
    gets 200 "$SERVE/check" -H 'X-Api-Key: hunter2'
}

@test "with wait, a check gets 503 after --store-timeout, and 200 once the store is back" {
    start_serve -r 5/hour --redis "$REDIS_URL" --store-timeout 500ms
    kill_redis
    curl -sS -o out -w '{"status":%{http_code},"seconds":%{time_total}}' "$SERVE/check" |
        holds '.[0] | .status == 503 and .seconds >= 0.5'
    answer '.allowed == false and .remaining == null and .retry_after_ms > 0'
    gets 503 "$SERVE/healthz"
    metric 'store_up{route="/check"} 0'
    restart_redis
    wait_until gets 200 "$SERVE/healthz"
    gets 200 "$SERVE/check"
    stop_serve
}

@test "a check outlasts a short outage, and so does a client's going away" {
    kill_redis
    start_serve -r 5/hour --redis "$REDIS_URL" --store-timeout 30s
    exits 28 curl -sS -m 0.2 "$SERVE/check"
    spawn client curl -fsS "$SERVE/check"
    local client=$PID
    wait_until metric 'checks_pending{route="/check"} 2'
    restart_redis
    ends 0 "$client"
    stop_serve
}

@test "a store that hangs gives 503 too" {
    start_serve -r 5/hour --redis "$REDIS_URL" --store-timeout 300ms
    kill -STOP "$REDIS_PID"
    equal statuses "$(statuses 20 "$SERVE/check" | tally)" 503:20
    stop_serve
}

@test "a signal lets the checks under way have their answers" {
    start_serve -r 5/hour --redis "$REDIS_URL" --store-timeout 30s
    kill -STOP "$REDIS_PID"
    spawn client curl -fsS "$SERVE/check"
    wait_until metric 'checks_pending{route="/check"} 1'
    kill -TERM "$SERVE_PID"
    wait_until gets 503 "$SERVE/healthz"
    kill -CONT "$REDIS_PID"
    ends 0 "$PID"
    ends 143 "$SERVE_PID"
}

@test "with allow, checks go on under the instance's own copy of the limit" {
    start_serve -r 3/hour --redis "$REDIS_URL" --on-store-error allow
    gets 200 "$SERVE/check"
    kill_redis
    equal statuses "$(statuses 5 "$SERVE/check" | tally)" "200:2 429:3"
    gets 200 "$SERVE/healthz"
    stop_serve
}

@test "with fail, it answers 503 and exits 69, or does not start" {
    start_serve -r 3/hour --redis "$REDIS_URL" --on-store-error fail
    kill -STOP "$REDIS_PID"
    gets 503 "$SERVE/check"
    ends 69 "$SERVE_PID"
    kill -CONT "$REDIS_PID"
    start_serve -r 3/hour --redis "$REDIS_URL" --on-store-error fail
    kill_redis
    ends 69 "$SERVE_PID"
    exits 69 ratelim serve --listen 0 -r 3/hour --redis "$REDIS_URL" --on-store-error fail
}

@test "a wrong password exits 2 before it listens" {
    redis config set requirepass right
    exits 2 ratelim serve --listen 0 -r 1/s --redis "redis://:hunter2@127.0.0.1:$REDIS_PORT" \
        --on-store-error allow
    lacks hunter2 err
    lacks listening err
}
