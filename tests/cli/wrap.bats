#!/usr/bin/env bats
# ratelim wrap: the script, its signals, and the gate's own life.
# shellcheck disable=SC2016

load helpers

setup_test() {
    touch "$HOME/.curlrc"
    start_server
    export URL REFUSED='status=429&header=Retry-After:0.05&body=no&then'
}

# script [OPTION...] TEXT
script() {
    ratelim wrap "${@:1:$#-1}" -- bash -c "${*: -1}"
}

is_empty() {
    [[ -z $(ls -A "$1") ]]
}

@test "loops, background jobs, xargs and globs pass one gate" {
    exits 0 script -r 10/500ms '
        for n in 1 2 3; do curl -s "$URL/$n"; done
        for n in {4..15}; do curl -s "$URL/$n" & done
        seq 16 20 | xargs -P3 -I{} curl -s "$URL/{}"
        curl -s "$URL/[21-28]" && curl -sZ "$URL/[29-36]"
        wait'
    seq -f /%g 36 | diff - <(sort -V out)
    referee '.fullest <= 10' 500
    stats '.jobs.ok == 36 and .http_status."200" == 36'
    is_empty tmp
}

@test "each URL, group and config line is charged, and a call without a request is not" {
    printf 'url = "%s"\n' "$URL/5" "$URL/6" >config
    exits 0 script 'curl --version >/dev/null; curl -h >/dev/null; curl 2>/dev/null
        curl -s file:///dev/null "$URL/1" "$URL/{2,3}" --next -d x "$URL/4"; curl -sK - <config'
    prints /1 /2 /3 /4 /5 /6
    requests 'map(.method) == ["GET", "GET", "GET", "POST", "GET", "GET"]'
    stats '.jobs.read == 6'
}

@test "a redirect that curl follows is charged" {
    exits 0 script 'curl -sL "$URL/a?status=302&header=Location:/b"'
    prints /b
    stats '.attempts == 2'
}

@test "each redirect waits for the limit" {
    local chain='status=302&header=Location:/b%3Fstatus=307%26header=Location:/c'
    exits 0 script -r 3/300ms --slots 2 'for n in 1 2 3 4; do
        curl -sSL -w "%{num_redirects}\n" "$URL/$n?'"$chain"'" >"$n" & done; wait; cat 1 2 3 4'
    prints /c 2 /c 2 /c 2 /c 2
    referee '.fullest <= 3 and .requests == 12' 300
}

@test "a redirect that the limit will not allow is not followed" {
    exits 75 script -r 1/h --max-wait 1s 'curl -sL "$URL/a?status=302&header=Location:/b"'
    says 'did not follow a redirect'
    request_count 1
    exits 47 script -r 1/h 'curl -sL --max-redirs 0 "$URL/a?status=302&header=Location:/b"'
}

@test "a signal ends a call that is held at a redirect" {
    exits 0 script -r 1/h --events events 'curl -sL "$URL/a?status=302&header=Location:/b" &
        until grep -q requeued events; do sleep 0.05; done; kill $!; wait $!; echo $?'
    prints 143
    request_count 1
}

@test "a redirect spends the limit of the host that it leads to, and a repeat that of the first" {
    local refused='%3Fstatus=429%26header=Retry-After:0.05%26then'
    exits 75 script --per-host --rate-for a.localhost=2/h --max-wait 5s \
        "curl -sL '$(host a)/1?status=302&header=Location:$(host b)/2$refused'; curl -s $(host a)/3"
    prints /2
    requests 'paths == ["/1", "/2", "/1", "/2"]'
}

@test "a POST that was carried out is not repeated when its redirect is refused" {
    local url="$URL/pay?status=303&header=Location:/receipt%3Fstatus=429%26header=Retry-After:0.05"
    exits 22 ratelim wrap -- curl -sfL -d x "$url"
    echo "curl -sL -d x '$url'" >line
    exits 1 ratelim line
    exits 1 ratelim --no-builtin-curl line
    requests 'paths == ["/pay", "/receipt", "/pay", "/receipt", "/pay", "/receipt"]'
}

@test "each try of curl's --retry waits for the limit" {
    exits 75 script -r 1/h --max-wait 1s 'curl -s --retry 3 "$URL/a?status=500"'
    request_count 1
    exits 0 script 'retry() { curl --no-progress-meter --retry 1 -w "%{http_code}\n" "$@"; echo $?; }
        echo in | retry --data-binary @- "$URL/b?status=502&body=no&then" >b &
        retry -f "$URL/c?status=500" >c &
        retry "$URL/d?status=404" >d &
        retry -f --retry-all-errors "$URL/e?status=404&then" >e &
        retry --retry-all-errors -o saved "$URL/f?repeat=9&half&then" >f &
        wait; cat b c d e f saved'
    prints /b 200 0 500 22 /d 404 0 /e 200 0 200 0 /f
    says 'will retry in 1 s'
    requests 'to("/b") | map(.body) == ["in\n", "in\n"]'
    stats '.attempts == 9'
}

@test "hosts have limits of their own" {
    exits 0 script --per-host -r 1/h "curl -s $(host a)/1 $(host b)/2"
    prints /1 /2
}

@test "two wraps share a stored limit, and a hopeless wait fails the call" {
    exits 0 script --id x -r 2/h 'curl -s "$URL/[1-2]"'
    exits 75 script --id x -r 2/h --max-wait 1s 'curl -s "$URL/3"; echo $?; curl -s "$URL/4"; true'
    prints 75
    says 'curl was not run'
    request_count 2
}

@test "announced quota is obeyed" {
    start_server --service github --limit 5
    exits 0 script 'for n in {1..8}; do curl -sf "$URL/$n" || exit; done'
    referee '.refused == 0 and .requests == 8'
}

@test "a throttled call is repeated with its input, and only the last attempt shows" {
    exits 0 script '
        echo one | curl -sS --data-binary @- -w "%{http_code}\n" "$URL/a?$REFUSED"
        echo two | curl -sSf -T - -H Expect: -H Transfer-Encoding: -H Content-Length:4 "$URL/b?$REFUSED"
        curl -s --data-binary @<(echo three) -o >(cat >piped) "$URL/c?$REFUSED"; wait $!
        curl -sS --retry 2 "$URL/d?$REFUSED"'
    prints /a 200 /b /d
    equal piped "$(cat piped)" /c
    requests 'map(.body)[:6] == ["one\n", "one\n", "two\n", "two\n", "three\n", "three\n"]'
    lacks 'curl:' err
    stats '.throttled == 4 and .jobs.ok == 4'
}

@test "what came from a named pipe is sent again too" {
    mkfifo pipe.txt
    exits 0 script 'feed() { echo "$1" >pipe.txt & }
        feed one; curl -s --data-binary @pipe.txt "$URL/a?$REFUSED" "$URL/b"
        feed two; curl -s -H Expect: -T pipe.txt "$URL/c/?$REFUSED"
        feed three; curl -s -F "f=@pipe.txt;type=a/b" "$URL/d?$REFUSED"
        feed "data = four"; curl -s -K pipe.txt "$URL/e?$REFUSED"'
    requests 'to("/a") + to("/b") | map(.body) == ["one\n", "one\n", "one\n"]'
    requests 'to("/c/pipe.txt") | map(.body) == ["two\n", "two\n"]'
    requests 'to("/d") | map(.body | test("filename=.pipe.txt.*a/b.*three"; "p")) == [true, true]'
    requests 'to("/e") | map(.body) == ["four"]'
}

@test "a refusal leaves no trace in a file that is kept or resumed" {
    echo old >kept
    touch -d 2020-01-01 kept
    exits 0 script 'curl -s -z kept -o kept "$URL/a?$REFUSED&status=304&body="
        curl -s -C - -o resumed "$URL/b?$REFUSED"'
    equal kept "$(cat kept)" old
    equal resumed "$(cat resumed)" /b
    requests 'to("/a") | map(.headers) | length == 2 and .[0] == .[1]'
}

@test "a 403 is repeated only if its body speaks of a rate limit" {
    exits 0 script 'curl -s -o saved "$URL/a?status=403&body=Too+many+requests&then"
        curl -s "$URL/b?status=403&then"; curl -s "$URL/c?status=500&then"'
    requests 'paths == ["/a", "/a", "/b", "/c"]'
}

@test "a stream flows as it arrives, and ends with its reader" {
    exits 0 script 'curl -sN "$URL/a?endless&gap=20" | head -n 2; echo "${PIPESTATUS[0]}"'
    prints /a /a 23
}

@test "a terminal stays a terminal for curl" {
    printf 'a\0b' >bytes
    exits 0 ratelim wrap -q -- script -qec 'curl "$URL/a"; curl "$URL/b?file=bytes"; echo $?' /dev/null
    lacks Total out
    grep -q '^/a' out
    grep -q 'Binary output' out
}

@test "cookies pass from one URL of a call to the next" {
    exits 0 script 'curl -sb /dev/null "$URL/a?header=Set-Cookie:k=v" "$URL/b"'
    requests '.[1].headers | tostring | contains("k=v")'
}

@test "the user's .curlrc applies, and what a config file holds stays off the command line" {
    mkdir bin
    printf '#!/bin/sh\necho "$*" >>arguments\nexec %s "$@"\n' "$(type -P curl)" >bin/curl
    chmod +x bin/curl
    printf '%s\n' silent 'header = "X-Token: hunter2"' >"$HOME/.curlrc"
    PATH=$PWD/bin:$PATH exits 0 script 'curl "$URL/1"; curl "$URL/[2-3]"; curl -q -s "$URL/4"'
    requests 'map(.headers | tostring | contains("hunter2")) == [true, true, true, false]'
    lacks hunter2 arguments
}

@test "--shim gates another program, one unit a call" {
    exits 75 script -r 2/h --max-wait 1s --shim tr 'echo a | tr a b; tr 2>/dev/null; echo $?; tr a b'
    prints b 1
    exits 2 script --shim no-such-program true
    says 'no such program'
}

@test "a program of --shim may itself call curl, whose requests are charged" {
    mkdir bin
    printf '#!/bin/sh\ncurl -s "$URL/$1"\nexit 3\n' >bin/tool
    chmod +x bin/tool
    exits 0 env PATH="$PWD/bin:$PATH" "$RATELIM" wrap --slots 1 -j 1 --shim tool -- \
        bash -c 'tool a; echo $?; tool b & tool b; wait'
    prints /a 3 /b /b
    stats '.attempts == 6'
}

@test "the exit status and signals pass through" {
    exits 2 script 'curl -s "$URL/1"; exit 2'
    stats '.jobs.ok == 1'
    exits 127 ratelim wrap -- ./missing
    exits 22 ratelim wrap -- curl -sf "$URL/2?status=404"
    stats '.jobs.failed == 1'
    spawn run "$RATELIM" wrap -- bash -c 'trap "kill \$!; exit 9" TERM; curl -s "$URL/3?delay=30000" & wait'
    wait_for_requests 3
    kill -TERM "$PID"
    ends 9 "$PID"
    wait_until is_empty tmp
}

@test "a call that is killed gives up its slot" {
    exits 0 script --slots 1 'curl -s "$URL/1?delay=30000" & until test -s requests.log; do sleep 0.05; done
        kill -KILL $!; curl -s "$URL/2"'
    prints /2
}

@test "calls that the script leaves in the background are seen through" {
    exits 0 script -r 1/200ms 'for n in 1 2 3; do curl -s "$URL/$n" & done'
    request_count 3
    exits 0 script 'curl -s --retry 1 --retry-delay 2 "$URL/4?status=500&then" &'
    request_count 5
}

@test "more calls may wait than there are descriptors" {
    ulimit -n 64
    exits 0 script -j 4 -r 40/300ms 'for n in {1..100}; do curl -s "$URL/$n" & done; wait'
    stats '.jobs.ok == 100'
}

@test "the folder is private, and without the gate a call fails" {
    spawn run "$RATELIM" wrap -- bash -c "$(held_job held)"'; curl -s "$URL/1"; echo $? >status'
    wait_until test -e held
    equal mode "$(stat -c %a tmp/ratelim-*)" 700
    kill -KILL "$PID"
    ends 137 "$PID"
    touch held.release
    wait_until test -s status
    equal status "$(cat status)" 69
    grep -q 'curl was not run' run.err
    request_count 0
    wait_until is_empty tmp
}

@test "nested wraps both apply, but one limit is charged once" {
    exits 0 ratelim wrap --stats outer -- "$RATELIM" wrap -- \
        curl -s "$URL/a?status=429&header=Retry-After:0.05&then" "$URL/b"
    prints /a /b
    stats '.jobs.ok == 2'
    holds '.[0].jobs.ok == 2' <outer
    local same=(wrap --id x --slots 1 -r 1/h --)
    exits 0 ratelim "${same[@]}" "$RATELIM" "${same[@]}" curl -s "$URL/c"
    prints /c
}

@test "an inner limit holds when the outer one lets many calls go at once" {
    # On a loaded machine, a real curl's delay varies by more than this period's default of 5 ms.
    exits 0 ratelim wrap -q -r 6/s -- bash -c 'curl -s "$URL/[1-6]" &&
        "$RATELIM" wrap -r 2/200ms --margin 50ms -- \
            curl -sZL "$URL/in?n=[1-3]&status=302&header=Location:/in"'
    requests 'to("/in") | times | length == 6 and ([range(2; 6) as $i | .[$i] - .[$i - 2]] | min >= 200)'
}

@test "wraps that are nested in opposite orders do not deadlock" {
    exits 0 bash -c 'nest() { "$RATELIM" wrap -q --id "$1" --slots 1 -- "$RATELIM" wrap -q --id "$2" \
            --slots 1 -- curl -sZ "$URL/$1[1-4]?$REFUSED"; }
        nest a b & nest b a && wait $!'
    request_count 16
}

@test "two wraps share a limit in Redis" {
    start_redis
    local wrap=(wrap -q --redis "$REDIS_URL" -r 5/300ms -- curl -sZ)
    spawn other "$RATELIM" "${wrap[@]}" "$URL/a[1-8]"
    exits 0 ratelim "${wrap[@]}" "$URL/b[1-8]"
    ends 0 "$PID"
    referee '.fullest <= 5 and .requests == 16' 300
}

@test "a quota source is obeyed, and gets credentials that the script does not" {
    start_server --service github --limit 4 --spent 3 --silent
    exits 0 script --quota-url "$URL/rate_limit" -H 'Authorization: token t' 'curl -sfZ "$URL/[1-5]"'
    referee '.refused == 0 and .requests == 5 and .polls > 0'
    requests 'all((.path == "/rate_limit") == (.headers | tostring | contains("token t")))'
}

@test "a script that made no gated call is pointed out" {
    exits 0 script '"$(PATH=${PATH#*:} type -P curl)" -s "$URL/1"'
    says 'no gated call'
}
