#!/usr/bin/env bats
# Redis fails in mid-run. Quota may be wasted, but never overspent.

load helpers

setup_test() {
    start_server
}

# start_run URL: 50 requests at 10 in 300 ms; returns once some have been made.
start_run() {
    urls 50 >list
    spawn run "$RATELIM" --redis "$1" -r 10/300ms list
    RUN_PID=$PID
    wait_for_requests 10
}

finishes_within_limit() {
    ends 0 "$RUN_PID"
    referee '.requests == 50 and .fullest <= 10' 300
}

@test "keys and scripts flushed in mid-window give no error and no fresh burst" {
    start_redis
    start_run "$REDIS_URL"
    redis flushall
    wait_for_requests 20
    redis script flush
    finishes_within_limit
}

@test "a restart that loses everything" {
    start_redis
    start_run "$REDIS_URL"
    kill_redis
    wait_until grep -qiE 'redis|store' run.err
    restart_redis
    finishes_within_limit
}

@test "a server that stops answering for a while" {
    start_redis
    start_run "$REDIS_URL"
    kill -STOP "$REDIS_PID"
    wait_until grep -qiE 'redis|store' run.err
    kill -CONT "$REDIS_PID"
    finishes_within_limit
}

@test "nothing starts while the server answers READONLY" {
    start_redis
    start_run "$REDIS_URL"
    redis replicaof 127.0.0.1 "$(free_port)"
    wait_until grep -qiE 'read.?only|replica' run.err
    sleep 0.7 # Starts granted ahead may still be used.
    local before
    before=$(wc -l <requests.log)
    sleep 0.7
    request_count "$before"
    redis replicaof no one
    finishes_within_limit
}

@test "a Sentinel failover" {
    start_sentinel
    start_run "$SENTINEL_URL"
    kill_redis
    finishes_within_limit
}

@test "a cluster slot that moves" {
    start_cluster
    start_run "$REDIS_URL"
    move_used_slot
    finishes_within_limit
}
