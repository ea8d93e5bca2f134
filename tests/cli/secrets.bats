#!/usr/bin/env bats
# Where credentials go, and where they never show.

load helpers

setup_test() {
    start_server
}

@test "a redirect to the same origin keeps the headers and credentials" {
    urls 1 '?status=302&header=Location:/next' | exits 0 ratelim -u a:b -H 'X-Note: n' -H 'Cookie: c=1'
    requests 'to("/next")[0].headers | .authorization and .["x-note"] and .cookie'
}

@test "a redirect to another host or port gets no header, cookie or credential" {
    start_relay "$PORT" 0 0
    for origin in "$(host other)" "http://127.0.0.1:$PORT"; do
        urls 1 "?status=302&header=Location:$origin/next" |
            exits 0 ratelim -u a:b -H 'X-Note: n' -H 'X-Api-Key: k' -H 'Cookie: c=1'
    done
    requests 'to("/next") | length == 2 and
              all(.headers | .authorization or .["x-note"] or .["x-api-key"] or .cookie | not)'
}

@test "a credential with a list of several origins needs --auth-host" {
    printf '%s/x\n' "$(host a)" "$(host b)" >list
    exits 2 ratelim -H 'Authorization: Bearer t' list
    says '--auth-host'
    request_count 0
}

@test "--auth-host says which hosts get the credential" {
    printf '%s\n' "$(host a)/a" "$(host b)/b" >list
    ratelim -H 'Authorization: Bearer t' --auth-host a.localhost list || true
    requests 'map(select(.headers.authorization) | .path) == ["/a"]'
    exits 0 ratelim -H 'Authorization: Bearer t' --auth-host '*' list
    requests '.[-2:] | all(.headers.authorization == "Bearer t")'
}

@test "a later job for another origin is invalid" {
    { echo "$(host a)/a" && wait_for_requests 1 && echo "$(host b)/b"; } |
        exits 1 ratelim -H 'X-Api-Key: k'
    says '--auth-host'
    stats '.jobs.ok == 1 and .jobs.invalid == 1'
    request_count 1
}

@test "a header that is no credential goes to every host" {
    printf '%s/x\n' "$(host a)" "$(host b)" | exits 0 ratelim -H 'Accept: text/x'
    requests 'map(.headers.accept) == ["text/x", "text/x"]'
}

@test "a token in a header, the userinfo or the query shows nowhere" {
    start_redis
    local url="http://ann:hunter2@127.0.0.1:$PORT/a?access_token=hunter2"
    printf '%s\n' "$url&status=404" "$url&status=429&header=Retry-After:0.1&then" "$url&drop" |
        exits 1 ratelim -v --json -r 100/m --retry 0 -H 'X-Api-Key: hunter2' --redis "$REDIS_URL"
    results 'length == 3'
    redis config set rdbcompression no
    redis save
    lacks hunter2 out err redis-*/dump.rdb
    requests 'all(.headers["x-api-key"] == "hunter2" and (.target | test("hunter2")))'
}

@test "a token in a command line is redacted" {
    echo "false -H 'Authorization: Bearer hunter2' $URL/?api_key=hunter2" >list
    exits 1 ratelim -v --json list
    lacks hunter2 out err
    exits 0 ratelim --dry-run list
    lacks hunter2 out err
}
