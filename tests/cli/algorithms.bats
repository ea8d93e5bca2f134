#!/usr/bin/env bats
# The other algorithms, bursts, margins and costs.

load helpers

setup_test() {
    start_server
}

@test "--burst 1 spaces the starts evenly" {
    urls 8 | exits 0 ratelim -r 10/s --burst 1
    requests 'length == 8 and span >= 600'
    referee '.fullest <= 4' 250
}

@test "a fractional rate is spaced evenly" {
    urls 3 | exits 0 ratelim -r 2.5/s
    requests 'length == 3 and (gaps | min) >= 400'
}

@test "a bucket gives its burst at once, even above the rate" {
    urls 12 | exits 75 ratelim -r 5/h --algorithm bucket --burst 10 --max-wait 1s
    request_count 10
}

@test "a bucket refills at its rate" {
    urls 15 | exits 0 ratelim -r 20/s --algorithm bucket --burst 5
    requests 'length == 15 and span >= 450'
}

@test "a fixed window turns with the clock" {
    urls 12 | exits 0 ratelim -r 5/500ms --algorithm fixed
    requests 'length == 12 and (group_by(.ms / 500 | floor) | map(length) | max) <= 5'
}

@test "--margin lengthens the window" {
    urls 2 | exits 0 ratelim -r 1/100ms --margin 400ms
    requests 'span >= 450'
}

@test "a job spends its cost" {
    urls 5 | jq -Rc '{url: ., cost: 5}' | exits 0 ratelim -r 10/200ms
    referee '.requests == 5 and .fullest <= 2' 200
}

@test "a job that costs more than the whole limit is invalid at once" {
    printf '{"url":"%s","cost":%d}\n' "$URL/big" 11 "$URL/small" 1 | exits 1 ratelim -r 10/h -k --json
    results 'map(.status) == ["invalid", "ok"] and (.[0].error.message | test("cost"))'
    requests 'paths == ["/small"]'
}

@test "a named unit has a limit of its own" {
    urls 6 | jq -Rc '{url: ., cost: {tokens: 400}}' | exits 0 ratelim -r 100/s -r 1000tokens/200ms
    referee '.requests == 6 and .fullest <= 2' 200
}

@test "--cost takes the cost from a field" {
    printf '{"n":%d,"size":50}\n' 1 2 3 4 |
        exits 75 ratelim -r 100tokens/h --cost 'tokens={size}' --url "$URL/{n}" --max-wait 1s
    request_count 2
}

@test "--settle gives back what a job did not use" {
    echo '{"usage":{"total_tokens":10}}' >reply.json
    urls 5 '?file=reply.json&header=Content-Type:application/json' |
        exits 0 ratelim -r 1000tokens/h --cost tokens=600 --settle tokens=usage.total_tokens
    request_count 5
}

@test "--settle reads the usage at the end of a streamed reply" {
    printf 'data: %s\n\n' '{"usage":null}' '{"usage":{"total_tokens":10}}' '[DONE]' >reply
    urls 5 '?file=reply&pieces=3&header=Content-Type:text/event-stream' |
        exits 0 ratelim -r 1000tokens/h --cost tokens=600 --settle tokens=usage.total_tokens \
            --max-wait 1s
    request_count 5
}

@test "--settle charges what a job used beyond its cost" {
    echo '{"usage":{"total_tokens":600}}' >reply.json
    urls 5 '?file=reply.json&header=Content-Type:application/json' |
        exits 75 ratelim -r 1000tokens/h --cost tokens=10 --settle tokens=usage.total_tokens \
            -j 1 --max-wait 1s
    request_count 2
}

@test "small jobs do not starve a large one" {
    { urls 5 && echo "$URL/large" && urls 30; } |
        jq -Rc '{url: ., cost: (if endswith("large") then 10 else 1 end)}' |
        exits 0 ratelim -r 10/150ms
    requests 'length == 36 and (paths | index("/large")) < 16'
}

@test "-j bounds what is in flight, and the run says so once" {
    urls 24 '?delay=300' | exits 0 ratelim -r 1000/s -j 3
    referee '.requests == 24 and .in_flight == 3'
    equal "notices" "$(grep -cE -e '(-j|--jobs)\b' err)" 1
}

@test "-j is lowered to fit the descriptor limit" {
    urls 200 '?delay=50' >list
    (ulimit -n 100 && exits 0 ratelim -r 10000/s -j 1000 list)
    says 'descriptor|open files'
    stats '.jobs.ok == 200 and .retries == 0'
}

@test "a rate in a unit that no job spends is an error, not a run with no limit" {
    seq 3 | exits 2 ratelim -r 100tokens/m --cost token=90 -- touch
    says 'no job.*tokens'
    [[ ! -e 1 ]]
    echo '{"cmd":"true","cost":{"tokens":1.5E+1}}' | exits 0 ratelim -r 100tokens/m
}
