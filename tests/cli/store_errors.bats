#!/usr/bin/env bats
# What --on-store-error does when Redis is not there.

load helpers

setup_test() {
    start_server
    start_redis
}

@test "try, status and reset exit 69" {
    kill_redis
    exits 69 ratelim try -r 1/s --redis "redis://:hunter2@127.0.0.1:$REDIS_PORT"
    says "127.0.0.1:$REDIS_PORT"
    lacks hunter2 out err
    exits 69 ratelim status --redis "$REDIS_URL"
    exits 69 ratelim reset --redis "$REDIS_URL"
}

@test "by default a run says so, starts nothing, and goes on when Redis is back" {
    kill_redis
    urls 3 >list
    spawn run "$RATELIM" -r 10/s --redis "$REDIS_URL" list
    local run=$PID
    wait_until grep -qiE 'redis|store' run.err
    request_count 0
    restart_redis
    ends 0 "$run"
    request_count 3
}

@test "--max-wait bounds that wait" {
    kill_redis
    urls 3 | exits 75 ratelim -r 10/s --redis "$REDIS_URL" --max-wait 500ms
    request_count 0
}

@test "allow goes on under the run's own copy of the limit" {
    kill_redis
    urls 12 | exits 0 ratelim -r 4/200ms --redis "$REDIS_URL" --on-store-error allow
    says 'redis|store'
    referee '.requests == 12 and .fullest <= 4' 200
}

@test "fail exits 69 when --store-timeout passes without an answer" {
    kill -STOP "$REDIS_PID"
    urls 3 | exits 69 ratelim -r 10/s --redis "$REDIS_URL" --on-store-error fail --store-timeout 200ms
    request_count 0
}

@test "damaged state gets an error, not a fresh burst" {
    exits 0 ratelim try -r 1/h --redis "$REDIS_URL"
    redis --scan | while read -r key; do
        redis set "$key" nonsense
    done
    ratelim try -r 1/h --redis "$REDIS_URL" >out 2>err && fail "granted"
    says 'damaged|format'
}

@test "a restart gets back the keys that a live run is not using just then" {
    mkfifo list
    exec {producer}<>list
    spawn run "$RATELIM" --redis "$REDIS_URL" --key '{}' -r 1/h --url "$URL/{}" <list
    echo a >&"$producer"
    wait_until has_lines 1 run.out
    wait_until redis_says 'blocked_clients:1' info clients
    kill_redis
    restart_redis
    wait_until redis_says cell keys '*'
    exits 75 ratelim try --redis "$REDIS_URL" --key a -r 1/h
}

@test "an outage longer than a lease frees no live holder's slot" {
    local exec=("$RATELIM" exec --redis "$REDIS_URL" -r 100/s --slots 1 --)
    spawn first "${exec[@]}" sh -c "$(held_job first); touch first.ended"
    wait_until test -e first
    spawn second "${exec[@]}" test -e first.ended
    local second=$PID
    wait_until redis_says 'blocked_clients:2' info clients
    kill -STOP "$REDIS_PID"
    sleep 7
    kill -CONT "$REDIS_PID"
    wait_until grep -q 'is back' second.err
    touch first.release
    ends 0 "$second"
}
