#!/usr/bin/env bats
# Input that never ends, or is far past a stated limit, is refused in little memory and time.

load helpers

# capped MIB ARG...: ratelim with so much memory, and ten seconds of processor time.
capped() {
    local memory=$(($1 << 20))
    if grep -q __asan_init "$RATELIM"; then
        memory=unlimited
    fi
    timeout --kill-after=2 "$TIME_LIMIT" prlimit --data="$memory" --cpu=10 "$RATELIM" "${@:2}" 3>&-
}

# filler SIZE: one line, with no end.
filler() {
    head -c "$1" /dev/zero | tr '\0' x
}

@test "a line larger than memory is refused, and the next job runs" {
    { echo '{"cmd":"true"}' && filler 80M && printf '\n{"cmd":"echo next"}\n'; } | exits 1 capped 70
    says '16 MiB'
    prints next
}

@test "a command that is continued for ever is refused" {
    { echo true && yes "true $(filler 1000) \\" | head -c 80M; } | exits 1 capped 70
    says '16 MiB'
}

@test "a cell whose quote never closes is refused" {
    { printf 'cmd\ntrue\n"' && yes "$(filler 1000)" | head -c 80M; } |
        exits 1 capped 70 --input-format csv
    says '16 MiB'
}

@test "an endless config, header or body file is refused" {
    exits 2 capped 70 --config <(yes)
    says '1 MiB'
    exits 2 capped 70 -H @<(yes)
    says 'MiB'
    exits 2 capped 70 --data @<(yes "$(filler 1000)")
    says 'MiB'
}

@test "an endless line of events is refused" {
    filler 1T | exits 2 capped 400 report -
    says '128 MiB'
}

@test "an endless answer from a quota source is refused" {
    start_server
    exits 69 capped 70 status --quota-url "$URL/?repeat=50000&endless"
    says '16 MiB'
    exits 69 capped 70 status --quota-cmd yes
    says '16 MiB'
    exits 69 capped 70 status --quota-cmd "curl -s '$URL/?repeat=50000&endless'"
    says '16 MiB'
}

@test "an endless reply and a compression bomb stop at --max-size, not at the end of memory" {
    start_server
    head -c 40M /dev/zero | gzip -1 >bomb.gz
    { urls 1 '?repeat=50000&endless' && urls 1 '?file=bomb.gz&header=Content-Encoding:gzip'; } |
        exits 1 capped 24 --json --max-size 32M
    results 'length == 2 and all(.attempts == 1 and (.error.message | test("--max-size")))'
    results 'all(.body or .body_base64 | not)'
    equal "temporary files" "$(ls -A "$TMPDIR")" ''
}

@test "a reply too large to search for its cost or next page is not loaded" {
    start_server
    { printf '{"next":null,"n":1,"a":"' && filler 32M && echo '"}'; } | gzip -1 >big.gz
    urls 1 '?file=big.gz&header=Content-Encoding:gzip' >list
    exits 0 capped 24 -r 9tokens/s --cost tokens=1 --settle tokens=n -o /dev/null list
    exits 1 capped 24 --next-url next -o /dev/null list
    says 'MiB'
}
