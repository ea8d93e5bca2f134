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
