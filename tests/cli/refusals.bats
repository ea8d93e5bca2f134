#!/usr/bin/env bats
# Runs that are refused again and again.

load helpers

@test "with every third URL refused once, the last included, every body comes whole" {
    start_server
    urls 100 | awk 'NR % 3 == 1 { $0 = $0 "?status=429&header=Retry-After:0.05&then" } 1' |
        exits 0 ratelim -r 1000/s -k
    seq -f /%g 100 | diff - out
    request_count 134
}

@test "a service that only ever refuses leaves the jobs not run" {
    start_server
    urls 3 '?status=429&header=Retry-After:0.05' | exits 75 ratelim -r 1000/s --json
    results 'map(.status) == ["not_run", "not_run", "not_run"]'
    requests 'length >= 10 and length <= 33'
}

@test "a job refused ten times while others succeed fails alone" {
    start_server
    {
        echo "$URL/cursed?status=429&header=Retry-After:0.05"
        for round in {1..10}; do
            wait_until has_lines $((2 * round - 1)) requests.log
            echo "$URL/$round"
        done
    } | exits 1 ratelim -r 1000/s -j 1 -k --json
    results '.[0].error.class == "rate_limit" and all(.[1:][]; .status == "ok")'
    requests 'to("/cursed") | length == 10'
}
