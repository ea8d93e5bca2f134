#!/usr/bin/env bats
# ratelim serve: decisions, keys, routes and bounds.

load helpers
load helpers/serve

# with_key STATUS KEY [PATH]
with_key() {
    gets "$1" "$SERVE${3:-/check}" -H "X-Api-Key: $2"
}

@test "a check spends quota, and tells of it in JSON and in headers" {
    start_serve -r 2/hour
    [[ $SERVE == http://127.0.0.1:* ]]
    gets 200 "$SERVE/check"
    answer '.allowed and .limit == 2 and .remaining == 1 and .retry_after_ms == 0
        and (.token | test("^[0-9a-f-]{36}$")) and .reset_ms - .time_ms >= 3600000'
    equal headers "$(header X-RateLimit-Limit) $(header X-RateLimit-Remaining)" "2 1"
    equal reset "$(header X-RateLimit-Reset)" "$(jq '.reset_ms / 1000 | ceil' out)"
    equal Retry-After "$(header Retry-After)" ""
    gets 200 "$SERVE/check" --data 'a body'
    gets 429 "$SERVE/check"
    answer '.allowed == false and .remaining == 0 and .retry_after_ms > 3500000 and .token == null'
    equal Retry-After "$(header Retry-After)" "$(jq '.retry_after_ms / 1000 | ceil' out)"
    stop_serve
}

@test "every algorithm admits exactly its limit, each grant with a token of its own" {
    for algorithm in window bucket fixed; do
        start_serve -r 30/1000d --algorithm "$algorithm"
        curl -sS --no-progress-meter --parallel "$SERVE/check?[1-80]" >out
        results 'length == 80 and (map(select(.allowed)) |
            (map(.remaining) | sort) == [range(30)] and (map(.token) | unique | length) == 30)'
        stop_serve
    done
}

@test "a client that waits for Retry-After is admitted" {
    start_serve -r 1/2s
    wait_until gets 429 "$SERVE/check"
    sleep "$(header Retry-After)"
    gets 200 "$SERVE/check"
}

@test "--deny-status and --no-limit-headers shape the refusal" {
    start_serve -r 1/hour --deny-status 403 --no-limit-headers
    gets 200 "$SERVE/check"
    lacks X-RateLimit headers
    gets 403 "$SERVE/check"
    lacks X-RateLimit headers
    (($(header Retry-After) > 3500))
}

@test "each address is a key, unless --key names one for all" {
    start_serve -r 1/hour --rate-for 127.0.0.3=5/hour
    gets 200 "$SERVE/check"
    gets 429 "$SERVE/check" -H 'X-Forwarded-For: 127.0.0.2'
    gets 200 "$SERVE/check" --interface 127.0.0.2
    gets 200 "$SERVE/check" --interface 127.0.0.3
    answer '.limit == 5'
    start_serve -r 1/hour --key all
    gets 200 "$SERVE/check"
    gets 429 "$SERVE/check" --interface 127.0.0.2
}

@test "each value of the header is a key, of any length" {
    local long
    long=$(printf 'k%.0s' {1..500})
    start_serve -r 1/hour --key-header x-api-key --rate-for gold=3/hour --rate-for "${long}c=7/h"
    for key in alice bob "${long}a" "${long}b"; do
        with_key 200 "$key"
        with_key 429 "$key"
    done
    with_key 200 gold
    answer '.limit == 3'
    with_key 200 "${long}c"
    answer '.limit == 7'
    stop_serve
}

@test "a request without the header spends its address's quota, which no header can" {
    start_serve -r 1/hour --key-header X-Api-Key
    with_key 200 127.0.0.1
    with_key 200 peer:127.0.0.1
    gets 200 "$SERVE/check"
    gets 429 "$SERVE/check" -H 'X-Api-Key;'
}

@test "a request chooses neither its cost nor a second key" {
    start_serve -r 5/hour --cost 2.25 --key-header X-Api-Key
    with_key 200 alice '/check?cost=0&key=bob'
    answer '.remaining == 2.75'
    gets 400 "$SERVE/check" -H 'X-Api-Key: other' -H 'x-api-key: alice'
    with_key 200 alice
    equal remaining "$(header X-RateLimit-Remaining)" 0.5
    with_key 429 alice '/check?cost=0&key=bob'
}

@test "--total-rate binds all keys together, and a key that it refuses takes no room" {
    start_serve -r 5/hour --total-rate 2/hour --key-header X-Api-Key
    with_key 200 a
    with_key 200 b
    with_key 429 c
    metric 'keys{route="/check"} 2'
}

@test "a flood of new keys is refused, and frees no limited key" {
    start_serve -r 2/hour --key-header X-Api-Key --max-keys 3 --rate-for gold=9/hour
    with_key 200 limited
    with_key 200 limited
    with_key 200 known
    with_key 200 first
    for key in {1..20}; do
        with_key 429 "$key"
    done
    (($(header Retry-After) > 3500))
    with_key 429 limited
    with_key 200 known
    metric 'keys{route="/check"} 3'
    metric 'checks_total{route="/check",result="max_keys"} 20'
    with_key 200 gold
    equal warnings "$(grep -c -e --max-keys "$SERVE_ERR")" 1
    stop_serve
}

@test "a key makes room once all its limits are back, and no sooner" {
    start_serve -r 1/100ms --key-header X-Api-Key --max-keys 1
    with_key 200 a
    wait_until metric 'keys{route="/check"} 0'
    with_key 200 b
    start_serve -r 1/100ms -r 50/hour --key-header X-Api-Key --max-keys 1
    with_key 200 a
    sleep 0.3
    with_key 429 b
}

@test "/check/NAME goes by that profile, whatever the command line gives /check" {
    cat >config <<'END'
[login]
rate = 1/hour
key-header = X-User
deny-status = 403
[two words]
rate = 7/hour
[no-rate]
retry = 1
[for-lists]
rate = 1/s
key = {host}
END
    start_serve --config config -r 100/hour --burst 50 --rate-for ann=99/h --key-header X-Api-Key
    gets 200 "$SERVE/check/login" -H 'X-User: ann'
    gets 403 "$SERVE/check/login" -H 'X-User: ann' -H 'X-Api-Key: new'
    gets 200 "$SERVE/check/login" -H 'X-User: bob'
    with_key 200 ann /check/two%20words
    answer '.limit == 7 and .remaining == 6'
    with_key 200 bob
    answer '.limit == 100'
    for path in /check/no-rate /check/for-lists /check/other /check/ /check/%00 /; do
        gets 404 "$SERVE$path"
    done
    stop_serve
}

@test "with only profiles there is no /check, and the server's own id is one quota" {
    printf '[api]\nrate = 1/hour\n' >config
    start_serve --config config
    gets 404 "$SERVE/check"
    start_serve --config config --id api
    gets 200 "$SERVE/check"
    gets 429 "$SERVE/check/api"
}

@test "/metrics and /healthz spend nothing, and name no key" {
    start_serve -r 1/hour --key-header X-Api-Key
    gets 200 "$SERVE/healthz"
    metric 'checks_total{route="/check",result="allowed"} 0'
    with_key 200 hunter2
    with_key 429 hunter2
    metric 'checks_total{route="/check",result="allowed"} 1'
    metric 'checks_total{route="/check",result="limited"} 1'
    promtool check metrics <scraped
    lacks hunter2 scraped "$SERVE_ERR"
}

@test "oversized requests are refused and spend nothing" {
    start_serve -r 1/hour
    head -c 40000 /dev/zero | tr '\0' a >large
    gets 400 "$SERVE/check" -H "Cookie: $(<large)"
    gets 413 "$SERVE/check" -H 'Expect: 100-continue' --data-binary @large
    gets 200 "$SERVE/check" -H "Cookie: $(head -c 30000 large)"
}

@test "connections past the limit wait their turn" {
    ulimit -n 64
    start_serve -r 1000/hour
    grep -q 'taking 24 connections' "$SERVE_ERR"
    equal statuses "$(statuses 200 "$SERVE/check" --parallel-max 40 -H 'Connection: close' |
        tally)" 200:200
}

@test "bad options exit 2 and say why" {
    printf '[login]\nrate = 5\n' >config
    start_serve -r 1/s
    local options message
    while IFS='|' read -r options message; do
        read -ra options <<<"$options"
        exits 2 ratelim serve "${options[@]}"
        says "$message"
    done <<END
-r 1/s|needs --listen
--listen 0|needs a limit
--listen http -r 1/s|--listen http
--listen ${SERVE##*:} -r 1/s|in use
--listen 0 -r 1/s --deny-status 200|400 to 599
--listen 0 -r 1/s --key-header X-Key:|header's name
--listen 0 -r 1/s --key-header X-Key --key a|cannot be used with
--listen 0 -r 1/s --cost 2|more than a whole limit
--listen 0 -r 1/s --config config|config:2
END
}
