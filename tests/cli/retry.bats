#!/usr/bin/env bats
# Failures: what is repeated, and what never is.

load helpers

setup_test() {
    start_server
}

@test "a transient failure is retried, each time after a longer delay" {
    urls 1 '?status=502&times=3&then' | exits 0 ratelim --retry-delay 100ms
    prints /1
    requests 'length == 4 and gaps[0] >= 50 and gaps[2] >= 200'
    stats '.attempts == 4 and .retries == 3'
}

@test "--retry bounds the extra tries" {
    urls 1 '?status=500' | exits 1 ratelim --retry 2 --retry-delay 1ms --json
    answer '.status == "failed" and .attempts == 3 and .error.class == "server"'
    request_count 3
}

@test "a 404, a 401 and a plain 403 are sent once" {
    printf "$URL/?status=%s\n" 404 401 403 | exits 1 ratelim -k --json
    results 'map(.error.class) == ["client", "auth", "auth"] and map(.http_status) == [404, 401, 403]'
    request_count 3
}

@test "a POST is not repeated after a 500 or a bare 503, unless --idempotent" {
    urls 1 '?status=500&then' | exits 1 ratelim -X POST --retry-delay 1ms
    urls 1 '?status=503&then' | exits 1 ratelim -X POST --retry-delay 1ms
    request_count 2
    urls 1 '?status=502&then' | exits 0 ratelim -X POST --retry-delay 1ms --idempotent
    request_count 4
}

@test "a POST taken on a reused connection that then drops is seen once, and is unknown" {
    printf '%s\n' "$URL/warm" "$URL/order?drop&then" | exits 1 ratelim -j 1 -k --json --data n=1
    results 'map(.status) == ["ok", "unknown"]'
    requests 'paths == ["/warm", "/order"]'
    stats '.jobs.unknown == 1'
}

@test "a GET on a connection that drops is repeated, within the limit" {
    printf '%s\n' "$URL/warm" "$URL/get?drop&then" | exits 0 ratelim -r 1/200ms -k --retry-delay 1ms
    prints /warm /get
    referee '.requests == 3 and .fullest == 1' 200
}

@test "a POST that was never sent is retried, and fails rather than being unknown" {
    echo "http://127.0.0.1:$(free_port)/" | exits 1 ratelim -X POST --retry 2 --retry-delay 1ms --json
    answer '.status == "failed" and .attempts == 3 and .error.class == "network"'
}

@test "a POST that times out is unknown" {
    urls 1 '?delay=60000' | exits 1 ratelim -X POST --timeout 500ms --json
    answer '.status == "unknown" and .error.class == "timeout"'
    request_count 1
}

@test "after a 503 and half a body, only the last body is output" {
    local script='?status=503&body=busy&then&body=cut-short&half&then&body=whole'
    echo "$URL/pipe$script" | ratelim --retry-delay 1ms | cat >out
    prints whole
    echo "$URL/file$script" | ratelim --retry-delay 1ms -o out
    prints whole
    request_count 6
}

@test "a URL that fails in the middle is named, and its body is kept off stdout" {
    printf '%s\n' "$URL/a" "$URL/gone?status=404&body=no+such+thing" "$URL/b" | exits 1 ratelim -k
    prints /a /b
    says '/gone' '404' 'no such thing'
}
