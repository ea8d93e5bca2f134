#!/usr/bin/env bats
# Limits read from a quota endpoint or command.

load helpers

# quota_json REMAINING: a quota of 100 that resets in an hour.
quota_json() {
    echo "{\"limit\":100,\"remaining\":$1,\"reset\":$((EPOCHSECONDS + 3600))}"
}

@test "the endpoint alone keeps a run from being refused, and gets the credentials" {
    start_server --service github --silent --limit 20
    urls 45 | exits 0 ratelim --quota-url "$URL/rate_limit" -H 'Authorization: Bearer t'
    referee '.requests == 45 and .refused == 0 and .polls < 15'
    requests '.[0].path == "/rate_limit" and all(.headers.authorization == "Bearer t")'
}

@test "--quota-cmd governs commands" {
    start_server --service github --silent --limit 20 --spent 15 --window 3600000
    urls 10 | exits 75 ratelim --quota-cmd "curl -s $URL/rate_limit" --max-wait 5s -- curl -sf
    referee '.requests == 5 and .refused == 0'
}

@test "--quota-resource picks the resource" {
    start_server --service github --silent --limit 100 --search-limit 3 --window 3600000
    URL=$URL/search urls 10 |
        exits 75 ratelim --quota-url "$URL/rate_limit" --quota-resource search --max-wait 5s
    referee '.requests == 3 and .refused == 0'
}

@test "the figures may be at the top level, at --quota-path, or under other names" {
    quota_json 2 >top.json
    seq 9 | exits 75 ratelim --quota-cmd 'cat top.json' --max-wait 5s -- true
    stats '.jobs.ok == 2'
    quota_json 3 | jq '{data: {api: {limit, reset, left: .remaining}}}' >deep.json
    seq 9 | exits 75 ratelim --quota-cmd 'cat deep.json' --quota-path data.api \
        --quota-field remaining=left --max-wait 5s -- true
    stats '.jobs.ok == 3'
}

@test "--quota-interval polls again while the run lasts" {
    quota_json 100 >quota.json
    held_job job >list
    spawn run "$RATELIM" --quota-cmd 'echo >>polls; cat quota.json' --quota-interval 200ms list
    wait_until has_lines 3 polls
    touch job.release
    ends 0 "$PID"
}

@test "an endpoint that answers 404 is reported, and headers still rule" {
    start_listener "$BUILD_DIR/tests/server/server" --log polls.log
    local endpoint="http://127.0.0.1:$PORT/quota?status=404"
    start_server --service github --limit 10
    urls 15 | exits 0 ratelim --quota-url "$endpoint"
    says 'quota.*404'
    referee '.requests == 15 and .refused == 0'
    holds 'length <= 10' <polls.log
}

@test "an endpoint that always says full does not overrule the headers" {
    start_server --service github --limit 5
    quota_json 100 >quota.json
    urls 12 | exits 0 ratelim --quota-cmd 'echo >>polls; cat quota.json' -j 1
    referee '.requests == 12 and .refused == 0'
    (($(wc -l <polls) <= 10))
}

@test "nonsense from the source never means unlimited" {
    local status=0
    seq 100 | ratelim --quota-cmd 'echo >>polls; echo nonsense' --run-for 2s -- echo >out 2>err ||
        status=$?
    says 'quota.*JSON'
    ((status != 0 && $(wc -l <out) < 100 && $(wc -l <polls) <= 10))
}

@test "processes that share an id share the quota, and one polls for all" {
    start_server --service github --silent --limit 30 --window 3600000
    urls 10 >list
    local n pids=()
    for n in 1 2 3 4; do
        spawn "run$n" "$RATELIM" --id gh --quota-url "$URL/rate_limit" --max-wait 5s list
        pids+=("$PID")
    done
    for n in "${pids[@]}"; do
        wait_until is_gone "$n"
    done
    referee '.requests == 30 and .refused == 0 and .polls < 4'
}

@test "a job that costs more than the source's whole limit is invalid, and the others run" {
    quota_json 100 >quota.json
    printf '{"cmd":"true","cost":%s}\n' 101 1 | exits 1 ratelim --quota-cmd 'cat quota.json'
    stats '.jobs.invalid == 1 and .jobs.ok == 1'
}

@test "a source that names no reset is polled at the interval" {
    echo 'sleep 2.5' | exits 0 ratelim --quota-cmd 'echo >>polls; echo "{\"remaining\":9}"'
    equal polls "$(wc -l <polls)" 1
}

@test "a source that never answered does not hold up later runs of the id" {
    echo true >list
    local run=(--id a -r 100/s --run-for 10s list)
    exits 0 ratelim "${run[@]}" --quota-cmd /nonexistent
    exits 0 ratelim "${run[@]}"
    exits 0 ratelim "${run[@]}" --quota-cmd /nonexistent
    exits 0 ratelim "${run[@]}" --quota-cmd 'echo {\"remaining\":5}'
}
