#!/usr/bin/env bats
# A limit and a queue for each key.

load helpers

setup_test() {
    start_server
}

# tenants NAME:COUNT...: records whose tenant is also the host of their URL.
tenants() {
    local tenant
    for tenant; do
        URL=$(host "${tenant%:*}") urls "${tenant#*:}" |
            sed "s/.*/{\"tenant\":\"${tenant%:*}\",\"url\":\"&\"}/"
    done
}

@test "--per-host gives each host its own limit" {
    tenants a:9 b:9 | exits 0 ratelim --per-host -r 3/300ms
    referee '.requests == 18 and all(.hosts[]; .fullest <= 3)' 300
}

@test "a host's letter case and trailing dot make no new key" {
    printf "http://%s:$PORT/\n" a.localhost A.LOCALHOST a.localhost. |
        exits 75 ratelim --per-host -r 1/h --max-wait 1s
    stats '.attempts == 1'
}

@test "a long queue for one host holds back no other" {
    tenants a:5000 b:2 c:2 | exits 75 ratelim --per-host -r 2/h --max-wait 1s
    referee '[.hosts[].requests] == [2, 2, 2]'
}

@test "--rate-for gives one key its own limit" {
    tenants free:9 premium:9 |
        exits 75 ratelim --key '{tenant}' -r 2/h --rate-for premium=6/h --url '{url}' --max-wait 1s
    referee '.hosts | .["free.localhost"].requests == 2 and .["premium.localhost"].requests == 6'
}

@test "--total-rate is a limit over all keys" {
    tenants a:5 b:5 c:5 | exits 0 ratelim --per-host -r 100/s --total-rate 5/250ms
    referee '.requests == 15 and .fullest <= 5' 250
}

@test "equal keys take turns" {
    tenants a:4 b:4 c:4 >jobs.jsonl
    exits 0 ratelim --per-host -r 1000/s -j 1 jobs.jsonl
    prints /1 /1 /1 /2 /2 /2 /3 /3 /3 /4 /4 /4
}

@test "--slots bounds what is in flight for each key" {
    { URL=$(host a) urls 4 '?delay=300' && URL=$(host b) urls 4 '?delay=300'; } |
        exits 0 ratelim --per-host -r 1000/s --slots 2
    referee '.requests == 8 and all(.hosts[]; .fullest <= 2) and .in_flight > 2' 300
}

@test "a refusal pauses only its own key" {
    printf '{"k":"%s","url":"%s"}\n' a "$URL/?status=429&header=Retry-After:3600" b "$URL/1" b "$URL/2" |
        exits 75 ratelim --key '{k}' --url '{url}' -r 100/s -j 1 --max-wait 5s
    prints /1 /2
}

@test "a key that has gone idle still remembers what it spent" {
    { echo a && wait_for_requests 1 && seq 2000 && wait_for_requests 2001 && echo a; } |
        exits 75 ratelim --key '{}' --url "$URL/{}" -r 1/h --max-wait 1s
    request_count 2001
}

@test "the stats give the busiest keys" {
    tenants busy:5 calm:1 | exits 0 ratelim --per-host -r 100/s
    stats 'tostring | test("busy.localhost")'
}

@test "--rate-for takes a host in any case, and says when it cannot match" {
    tenants a:3 | exits 75 ratelim --per-host -r 100/s --rate-for A.Localhost=1/h --rate-for b=1/h --max-wait 1s
    request_count 1
    says 'no job has the key b'
    exits 2 ratelim --per-host -r 100/s --rate-for "a.localhost:$PORT=1/h"
}

@test "a host that refuses for good stops no other, however late that is read" {
    echo '{"error":{"type":"insufficient_quota"}}' >stop.json
    { URL=$(host a) urls 3000 '?status=429&file=stop.json' && URL=$(host b) urls 1; } |
        exits 75 ratelim -j 1
    prints /1
    request_count 2
}
