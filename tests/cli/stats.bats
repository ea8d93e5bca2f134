#!/usr/bin/env bats
# The stats, and how much is said.

load helpers

setup_test() {
    start_server
}

@test "the stats count jobs, attempts and statuses" {
    printf '%s\n' "$URL/"{a,'b?status=404','c?status=502&then','d?status=429&header=Retry-After:0.1&then'} \
        'not a url' | exits 1 ratelim -r 100/s --retry-delay 1ms
    stats '.jobs == {read: 5, ok: 3, failed: 1, invalid: 1, expired: 0, unknown: 0, not_run: 0,
                     skipped: 0, queued: 0, running: 0}'
    stats '.input_complete and .attempts == 6 and .retries == 1 and .throttled == 1
           and .errors.client == 1 and .http_status == {"200": 3, "404": 1, "429": 1, "502": 1}
           and .stopped == null'
}

@test "the stats tell of time and of what held the run back" {
    urls 6 '?delay=50' | exits 0 ratelim -r 2/300ms
    stats '.elapsed_s >= 0.6 and .rate_per_s > 0 and .limit_waits > 0 and .waited_ms > 0
           and .bottleneck == "rate" and .queue_high_water >= 1 and .oldest_queued_ms == 0
           and (.latency_ms | 45 <= .p50 and .p50 <= .p95 and .p95 <= .p99 and .p99 <= .max)'
}

@test "--stats moves them to a file" {
    urls 2 | exits 0 ratelim --stats stats.json
    holds '.[-1].jobs.ok == 2' <stats.json
    [[ ! -s err ]]
}

@test "--stats-interval reports while the run lasts" {
    urls 3 >list
    spawn run "$RATELIM" -r 1/h --stats-interval 100ms list
    wait_until grep -qE '"ok":1,.*"queued":2' run.err
}

@test "-q leaves errors only, and -v says more" {
    urls 2 | exits 0 ratelim -q
    [[ ! -s err ]]
    urls 1 '?status=404' | exits 1 ratelim -q
    says 404
    lacks '"jobs"' err
    urls 1 '?status=502&then' | exits 0 ratelim -v --retry-delay 1ms
    says 502
}
