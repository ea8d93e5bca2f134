#!/usr/bin/env bats
# ratelim report.

load helpers

shows() {
    local text
    for text; do
        grep -qF -e "$text" out || fail "the page lacks: $text" || return
    done
}

@test "a run is drawn against its limit, with its failures by cause" {
    start_server
    { urls 3 '?status=404' && urls 1 '?status=429&header=Retry-After:0.2&then' && urls 6; } |
        exits 1 ratelim -r 5/300ms --events events.jsonl
    exits 0 ratelim report events.jsonl
    shows 'before each moment: at most 5<' 'the limit of 5<' 'Succeeded</dt><dd>7<' \
        'Refusals</dt><dd>1<' '<td>3<td>client<td>HTTP 404'
    equal charts "$(grep -c '<svg' out)" 4
    lacks "class='warning'" out
    lacks nan out
}

@test "job text and the file's name stay text" {
    echo "false '<script>alert(1)</script>' '\"><img src=x>'" | exits 1 ratelim --events '<b>.jsonl'
    exits 0 ratelim report '<b>.jsonl'
    shows '&lt;script&gt;alert(1)' '<h1>&lt;b&gt;.jsonl'
    lacks '<script' out
    lacks '<img' out
}

@test "a file that was cut off still draws, and says so" {
    seq 3 | exits 0 ratelim --events events.jsonl -- true
    head -c -20 events.jsonl | exits 0 ratelim report -
    shows 'Succeeded</dt><dd>2<' 'no result: 1.' 'unreadable: 1.'
    says 'standard input:9: left out: the file ends in the middle'
}

@test "a damaged last line that only lacks its newline is not taken as cut off" {
    echo true | exits 0 ratelim --events events.jsonl
    sed '$s/"queued":0/"queued":"0"/' events.jsonl | head -c -1 | exits 1 ratelim report -
    says 'left out: queued should be a number'
}

@test "a damaged event is left out, and named with its line and cause" {
    printf '%s\n' true false | exits 1 ratelim -j 1 -r 9/s --events events.jsonl
    local line edit cause
    while IFS='|' read -r line edit cause; do
        sed -E "$line$edit" events.jsonl >edited.jsonl
        exits 1 ratelim report edited.jsonl
        says "edited.jsonl:$line: left out: $cause"
        shows "unreadable: 1. The first is line $line: "
    done <<'END'
1|s/"limit":9/"limit":"9"/|limit should be a number.*not text
1|s/(time_ms":[0-9]{10})[0-9]*/\1/|time_ms should be a Unix time in milliseconds
1|s/"per_key":false/"per_key":"no"/|per_key should be true or false
1|s/"limit":9,//|limit is missing
2|s/"time_ms"/"Time_ms"/|time_ms is missing
2|s/"queued":1/"queued":-1/|queued should be a number from 0
3|s/request:queued/request:qeued/|event is none
4|s/"time_ms":[0-9]*/"time_ms":5/|time_ms goes back
5|s/"status":"ok"/"status":null/|status is missing
5|s/"duration_ms":[0-9]*,//|duration_ms is missing
5|s/}$//|not JSON .column
7|s/"class":"exit"/"class":3/|error.class should be text
7|s/.*/[]/|not a JSON object
END
}

@test "events of every kind that a run writes are read" {
    start_server
    { urls 1 '?status=429&header=Retry-After:0.2&then' && urls 1 '?status=302&header=Location:/b' &&
        urls 3 '?status=500' && echo 'http://' && urls 3; } |
        exits 75 ratelim -j 1 --retry 0 --breaker 2,1h --max-wait 2s --events events.jsonl
    exits 0 ratelim report events.jsonl
    lacks unreadable out
}

@test "a byte order mark, CRLF, blank lines and null fields make no difference" {
    seq 3 | exits 0 ratelim -r 9/s --events events.jsonl -- true
    ratelim report - <events.jsonl >clean.html
    { printf '\xef\xbb\xbf' && sed 's/}$/,"cost":null,"error":null}\r\n\r/' events.jsonl; } | exits 0 ratelim report -
    cmp out clean.html
}

@test "a million events, with ever new causes, make a page under 1 MB" {
    skip_if_sanitized "too slow"
    seq 1000000 | awk '{ printf "{\"event\":\"request:%s\",\"time_ms\":%d,\"queued\":%d,\"seq\":1,\"status\":\"failed\",\"error\":{\"class\":\"\",\"message\":\"%d\"}}\n",
                         $0 % 10 ? "started" : "failed", $0 * 7, $0 * 7919 % 1000, $0 }' |
        exits 0 ratelim report -
    shows 'Starts</dt><dd>900000<' '<td>99950<td><td>other causes'
    (($(wc -c <out) < 1000000))
}

@test "what is no events file is refused by name" {
    echo '{"seq":1,"status":"ok"}' >results.jsonl
    exits 2 ratelim report results.jsonl
    says 'results.jsonl holds no events.*one to a line'
    exits 2 ratelim report missing.jsonl
    says 'cannot read missing.jsonl'
    exits 2 ratelim report
    says 'one file'
    prints
}
