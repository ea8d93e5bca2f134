#!/usr/bin/env bats
# --events, --on-limit and SIGUSR1.

load helpers

setup_test() {
    start_server
}

events() {
    holds "def named(\$name): map(select(.event == \$name)); $1" <events.jsonl
}

@test "a job's events tell its story in order, with its id and meta" {
    jq -nc --arg url "$URL/a?status=502&then" '{$url, id: "a", meta: {row: 7}}' |
        exits 0 ratelim --retry-delay 1ms --events events.jsonl
    events 'map(.event | ltrimstr("request:")) == ["queued", "started", "requeued", "started", "completed"]
            and all(.seq == 1 and .id == "a" and .meta == {row: 7})
            and map(.attempt) == [null, 1, 1, 2, 2] and map(.queued) == [1, 0, 1, 0, 0]
            and .[2].http_status == 502 and .[2].error.class == "server"
            and .[4].status == "ok" and .[4].duration_ms >= 0
            and map(.time_ms) == (map(.time_ms) | sort) and (.[0].time_ms / 1000 - now | fabs) < 600'
}

@test "every job ends in exactly one event" {
    jq -nc --arg url "$URL" '{url: $url}, {url: "\($url)/?status=404"}, {url: "nonsense"},
                             {url: $url, deadline: "2001-01-01T00:00:00Z"}, {url: $url}' >list
    exits 75 ratelim -r 2/h --max-wait 1s --events events.jsonl list
    events 'map(select(.status)) | sort_by(.seq) | map("\(.event) \(.status)") ==
            ["request:completed ok", "request:failed failed", "request:failed invalid",
             "request:expired expired", "request:failed not_run"]'
    events '.[0] | .event == "quota:updated" and .from == "options" and .limit == 2
            and .period_ms == 3600000'
}

@test "an announced quota is an event" {
    urls 1 '?header=X-RateLimit-Limit:50&header=X-RateLimit-Remaining:7&header=X-RateLimit-Reset:60' |
        exits 0 ratelim --events events.jsonl
    events 'named("quota:updated")[0] | .from == "headers" and .limit == 50 and .remaining == 7
            and .reset_ms > .time_ms and (.origin | startswith("http://127.0.0.1"))'
}

@test "a breaker's changes are events" {
    printf '%s\n' "$URL/"{'a?status=404',b} |
        exits 1 ratelim -j 1 --breaker 1,50ms --events events.jsonl
    events 'map(.event | select(startswith("breaker")))
            == ["breaker:open", "breaker:half-open", "breaker:closed"]'
}

@test "a store that cannot be reached is an event" {
    urls 1 | exits 69 ratelim -r 1/s --redis "redis://127.0.0.1:$(free_port)" \
        --on-store-error fail --events events.jsonl
    events '(named("store:down") | length == 1) and (named("error")[0].message | length > 0)'
}

@test "events hold no credentials" {
    jq -nc --arg url "http://me:hunter2@${URL#*//}/?status=404&api_key=hunter2" \
        '{$url, token: "hunter2"}, {cmd: "API_TOKEN=hunter2 false", token: "hunter2"}' |
        exits 1 ratelim -r 1/200ms --key '{token}' -H 'Authorization: Bearer hunter2' \
            --events events.jsonl --metrics run.prom
    events '(named("request:failed") | length == 2) and (.[1].key | startswith("sha256:"))'
    lacks hunter2 events.jsonl run.prom
}

@test "an events file that is also the input is refused" {
    urls 1 >list
    exits 2 ratelim --events list list
    urls 1 | diff - list
}

@test "events that cannot be written end the run with 74" {
    urls 200 | exits 74 ratelim -r 1/50ms --events /dev/full
    says 'cannot write to /dev/full'
    stats '.stopped == "write"'
}

@test "--on-limit gets one event for a pause, however many are refused" {
    urls 8 '?status=429&header=Retry-After:1&delay=200&then' |
        exits 0 ratelim -r 1000/s --events events.jsonl --on-limit 'cat >>hook.jsonl; echo noted'
    holds 'length == 1 and (.[0] | .event == "rate:limited" and .reason == "pause")' <hook.jsonl
    grep rate:limited events.jsonl | diff - hook.jsonl
    says 'on-limit: noted'
    lacks noted out
}

@test "a hook that hangs stalls neither the run nor its end" {
    urls 3 | exits 0 ratelim -r 1/500ms --on-limit "$(held_job hook); touch hook.over"
    request_count 3
    [[ ! -e hook.over ]]
    touch hook.release
    wait_until test -e hook.over
}

@test "a hook that fails is named once and fails nothing" {
    urls 3 | exits 0 ratelim -r 1/500ms --on-limit 'exit 3'
    equal complaints "$(grep -c 'on-limit: exit status 3' err)" 1
}

@test "SIGUSR1 prints the stats so far, even under -q, and the run goes on" {
    held_job job >list
    spawn run "$RATELIM" -q list
    wait_until test -e job
    kill -USR1 "$PID"
    wait_until has_lines 1 run.err
    holds '.[0].jobs.running == 1' <run.err
    touch job.release
    ends 0 "$PID"
}

@test "the calls of a wrapped script are events too" {
    exits 0 ratelim wrap -r 10/s --events events.jsonl --metrics run.prom -- curl -s "$URL/a"
    events 'named("request:completed") | length == 1'
    grep -qxF 'ratelim_jobs_total{status="ok"} 1' run.prom
}
