#!/usr/bin/env bats
# Long lists.

load helpers

setup_test() {
    skip_if_sanitized "memory and long lists are judged on the optimised build"
    start_server
}

# peak_kb STATUS ARG...: the peak resident size of a run.
peak_kb() {
    exits "$1" timeout "$TIME_LIMIT" time -qf %M -o peak "$RATELIM" "${@:2}" && cat peak
}

@test "reading two million URLs takes the memory of twenty thousand" {
    urls 20000 >short
    urls 2000000 >long
    short=$(peak_kb 0 --dry-run -r 10/s short)
    long=$(peak_kb 0 --dry-run -r 10/s long)
    ((long < short + 4000)) || fail "$short kB grew to $long kB"
}

@test "one early failure in 70,000 jobs still counts, and memory stays flat" {
    start_nginx
    { echo "$NGINX_URL/a?status=404" && URL=$NGINX_URL/static urls 69999; } >long
    head -n 10000 long >short
    short=$(peak_kb 1 -r 1000000/s short)
    long=$(peak_kb 1 -r 1000000/s long)
    stats '.jobs.ok == 69999 and .jobs.failed == 1'
    ((long < short + 4000)) || fail "$short kB grew to $long kB"
}

@test "a backlog with priorities spills to disk, and its last job can go first" {
    local padding
    padding=$(printf 'x%.0s' {1..500})
    urls 200000 | awk -v meta="$padding" '{ printf "{\"url\":\"%s\",\"priority\":%d,\"meta\":\"%s\"}\n", $0, NR, meta }' >jobs.jsonl
    peak=$(peak_kb 75 -r 2/h -j 1 --max-wait 1s jobs.jsonl)
    prints /200000 /199999
    stats '.jobs.not_run == 199998'
    ((peak < 80000)) || fail "a 110 MB list took $peak kB"
}
