#!/usr/bin/env bats
# The default limit, a sliding window, as the server counts it.

load helpers

@test "no window at the server holds more than the limit" {
    start_server --limit 20 --window 300 --delay 50
    urls 90 | exits 0 ratelim -r 20/300ms
    referee '.requests == 90 and .refused == 0 and .fullest <= 20'
}

@test "what is available starts at once" {
    start_server
    urls 30 | exits 0 ratelim -r 30/hour
    request_count 30
}

@test "a pause in the input earns no extra burst" {
    start_server
    { urls 11 && wait_for_requests 11 && sleep 0.3 && urls 11; } | exits 0 ratelim -r 10/400ms
    referee '.requests == 22 and .fullest <= 10' 400
}

@test "idling earns no burst plus refill" {
    start_server
    { urls 1 && wait_for_requests 1 && sleep 0.7 && urls 130; } | exits 0 ratelim -r 60/300ms
    referee '.requests == 131 and .fullest <= 60' 300
}

@test "slow replies that fill -j release no burst when they end" {
    start_server
    { urls 4 '?delay=900' && urls 15; } | exits 0 ratelim -r 5/250ms -j 4
    referee '.requests == 19 and .fullest <= 5 and .in_flight <= 4' 250
}

@test "a job pays every limit" {
    start_server
    urls 21 | exits 0 ratelim -r 4/100ms -r 10/600ms
    referee '.requests == 21 and .fullest <= 4' 100
    referee '.fullest <= 10' 600
}

@test "retries and redirects spend quota" {
    start_server
    { urls 4 '?status=502&then' && urls 4 '?status=302&header=Location:/end'; } |
        exits 0 ratelim -r 4/250ms --retry-delay 1ms
    referee '.requests == 16 and .fullest <= 4' 250
}

@test "commands obey the limit" {
    start_server
    urls 15 | sed 's/^/curl -sf /' | exits 0 ratelim -r 5/500ms
    referee '.requests == 15 and .fullest <= 5' 500
}

@test "a suspended run resumes with one window's allowance" {
    start_server
    urls 16 >list
    spawn run "$RATELIM" -r 4/300ms list
    wait_for_requests 4
    kill -STOP "$PID"
    sleep 1
    kill -CONT "$PID"
    ends 0 "$PID"
    referee '.requests == 16 and .fullest <= 4' 300
}

@test "commands that are slow only while cold are not dated by one another" {
    start_server
    local line="test -e warm || sleep 0.3; curl -sf $URL; touch warm"
    printf '%s\n' "$line"{,,,} | exits 0 ratelim -r 2/1500ms
    referee '.requests == 4 and .fullest <= 2' 1500
}
