#!/usr/bin/env bats
# --metrics, as a file and as an endpoint.

load helpers

setup_test() {
    start_server
}

# has_samples FILE SAMPLE...
has_samples() {
    local sample
    for sample in "${@:2}"; do
        grep -qxF "ratelim_$sample" "$1" || fail "no such sample: $sample" || return
    done
}

scrape() {
    curl -sf --max-time "$TIME_LIMIT" -o scraped "http://127.0.0.1:$1/metrics" && grep -q "$2" scraped
}

@test "the file passes promtool and counts the run" {
    local quota='header=X-RateLimit-Limit:50&header=X-RateLimit-Remaining:7&header=X-RateLimit-Reset:60'
    printf '%s\n' "$URL/"{'a?status=502&then','b?status=404',"c?$quota"} >list
    exits 1 ratelim --retry-delay 1ms --metrics run.prom list
    promtool check metrics <run.prom
    has_samples run.prom 'jobs_total{status="ok"} 2' 'errors_total{class="client"} 1' \
        'retries_total 1' 'jobs_queued 0' 'attempt_duration_seconds_bucket{le="+Inf"} 4' \
        "quota_limit{origin=\"$URL\",resource=\"\",unit=\"requests\"} 50"
    equal files "$(echo run.prom*)" run.prom
}

@test "the file is replaced while the run lasts, never rewritten in place" {
    held_job job >list
    spawn run "$RATELIM" --id nightly --metrics run.prom list
    wait_until grep -qs 'jobs_running{id="nightly"} 1' run.prom
    ln run.prom earlier
    touch job.release
    ends 0 "$PID"
    has_samples earlier 'jobs_running{id="nightly"} 1'
    has_samples run.prom 'jobs_running{id="nightly"} 0'
}

@test "the endpoint shows the queue and an open breaker" {
    local port
    port=$(free_port)
    urls 3 '?status=404' >list
    spawn run "$RATELIM" -j 1 --breaker 1,1h --metrics "127.0.0.1:$port" list
    wait_until scrape "$port" 'breakers{state="open"} 1'
    promtool check metrics <scraped
    has_samples scraped 'jobs_queued 2' 'store_up 1'
}

@test "labels stay bounded with many origins" {
    local n
    for n in {1..40}; do
        echo "$(host "h$n")/?header=X-RateLimit-Remaining:7&header=X-RateLimit-Reset:60"
    done >list
    exits 0 ratelim --per-host --metrics run.prom list
    equal samples "$(grep -c '^ratelim_quota_remaining' run.prom)" 16
    promtool check metrics <run.prom
}

@test "a target that cannot serve is refused before anything runs" {
    urls 1 >list
    mkfifo pipe
    exits 2 ratelim --metrics "127.0.0.1:${URL##*:}" list
    says '--metrics .*in use'
    exits 2 ratelim --metrics :9100 list
    says HOST:PORT
    exits 2 ratelim --metrics pipe list
    says 'not a regular file'
    exits 2 ratelim --metrics list list
    exits 2 ratelim --metrics ./results -o results list
    exits 74 ratelim --metrics missing/run.prom list
    request_count 0
    urls 1 | diff - list
}

@test "the endpoint bounds headers and connections, and recovers" {
    local port fd held=() status=0
    port=$(free_port)
    held_job job >list
    spawn run "$RATELIM" --metrics "$port" list
    wait_until scrape "$port" jobs_running
    curl -s -H "X-Long: $(printf '%09000d' 0)" "http://127.0.0.1:$port/metrics" >long || true
    lacks jobs_running long
    for _ in {1..8}; do
        exec {fd}<>"/dev/tcp/127.0.0.1/$port"
        held+=("$fd")
    done
    curl -s --max-time 0.3 "http://127.0.0.1:$port/metrics" || status=$?
    equal "curl's status" "$status" 28
    for fd in "${held[@]}"; do
        exec {fd}>&-
    done
    scrape "$port" jobs_running
    touch job.release
    ends 0 "$PID"
}
