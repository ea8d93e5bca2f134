#!/usr/bin/env bats
# A process starts just after Redis has lost the state, which only an older process remembers.

load helpers
load helpers/serve

setup_test() {
    start_server
    start_redis
    export RATELIM_REDIS=$REDIS_URL
    urls 4 >list
}

# It spends all of 3/h, and sleeps until the next hour.
start_witness() {
    spawn witness "$RATELIM" -r 3/h list
    WITNESS=$PID
    wait_until has_lines 3 witness.out
    wait_until redis_says 'blocked_clients:1' info clients
}

# A young one makes every newcomer wait, whether or not there is a witness.
wait_for_old_server() {
    wait_until redis_says 'uptime_in_seconds:([2-9]|[0-9]{2})' info server
}

# The witness is stopped, and goes on only once the newcomer has reached the server.
newcomer_is_refused() {
    spawn newcomer "$RATELIM" "$@"
    wait_until redis_says cmdstat_eval info commandstats
    kill -CONT "$WITNESS"
    ends 75 "$PID"
    request_count 3
}

@test "after a restart that lost everything" {
    start_witness
    kill -STOP "$WITNESS"
    kill_redis
    restart_redis
    newcomer_is_refused -r 3/h --max-wait 1m list
}

@test "after a restart from an old snapshot" {
    exits 0 ratelim try -r 3/h --cost 0
    redis save
    start_witness
    kill -STOP "$WITNESS"
    kill_redis
    restart_redis
    newcomer_is_refused try -r 3/h
}

@test "after a flush, of which the sleeping witness has heard nothing" {
    start_witness
    wait_for_old_server
    redis flushall
    exits 75 ratelim try -r 3/h
}

@test "an idle serve is a witness too, for all of its keys" {
    start_serve -r 1/h --key-header X-Key
    gets 200 "$SERVE/check" -H 'X-Key: a'
    gets 200 "$SERVE/check" -H 'X-Key: b'
    wait_until redis_says 'blocked_clients:1' info clients
    redis flushall
    exits 75 ratelim try -r 1/h --key a
    exits 75 ratelim try -r 1/h --key b
    exits 0 ratelim try -r 1/h --key c
    stop_serve
}

@test "a witness is waited for until it has put back all of its many keys" {
    start_relay "$REDIS_PORT" 15 0
    { seq 3000 && echo 1; } >keys
    spawn witness "$RATELIM" --redis "redis://127.0.0.1:$PORT" -r 1/h -j 500 --key '{}' \
        --url "$URL/{}" keys
    wait_until has_lines 3000 witness.out
    wait_until redis_says 'blocked_clients:1' info clients
    redis flushall
    local key newcomers=()
    for key in {250..3000..250}; do
        spawn "try$key" "$RATELIM" try -r 1/h --key "$key"
        newcomers+=("$PID")
    done
    ends 75 "${newcomers[@]}"
    exits 0 ratelim try -r 1/h --key unused
}

@test "a witness whose own spending has lapsed makes up for what others may have spent" {
    start_serve -r 1/2s --key-header X-Key
    gets 200 "$SERVE/check" -H 'X-Key: a'
    exits 0 ratelim wait -r 1/2s --key a
    redis flushall
    exits 75 ratelim try -r 1/2s --key a
    stop_serve
}

@test "a flush is paid for when it is noticed, not when each key next comes" {
    start_serve -r 1/s --key-header X-Key
    gets 200 "$SERVE/check" -H 'X-Key: a'
    sleep 1.1
    redis flushall
    exits 0 ratelim wait -r 1/s --key b
    sleep 1.1
    gets 200 "$SERVE/check" -H 'X-Key: a'
    stop_serve
}

@test "a reset after a flush is not undone by the witness" {
    start_witness
    redis flushall
    exits 0 ratelim reset
    ends 0 "$WITNESS"
    request_count 4
}

@test "with no witness, the wait is no refusal and costs no quota" {
    exits 0 ratelim wait -r 1/h --max-wait 1ms
    redis flushall
    exits 0 ratelim try -r 1/h
    exits 75 ratelim try -r 1/h
}

@test "a run that is stopped meanwhile tells of no wait" {
    exits 0 ratelim try -r 1/h
    redis client pause 60000 write
    spawn run "$RATELIM" -r 1/h --store-timeout 1m --events events list
    wait_until redis_says 'blocked_clients:1' info clients
    kill -TERM "$PID"
    wait_until test -s run.err
    redis client unpause
    ends 143 "$PID"
    lacks waiting run.err
    lacks rate:limited events
}
