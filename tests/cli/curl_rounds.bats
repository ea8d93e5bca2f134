#!/usr/bin/env bats
# Requests that curl makes of its own accord: rounds of authentication, and an upload without Expect.
# shellcheck disable=SC2016

load helpers

setup_test() {
    touch "$HOME/.curlrc"
    start_server
    local challenge='status=401&header=WWW-Authenticate:'
    DIGEST="${challenge}Digest+realm=r,nonce=n"
    NTLM="${challenge}NTLM&then&${challenge}NTLM+TlRMTVNTUAACAAAAAAAAAAAAAAABAgAAMTIzNDU2NzgA"
}

# gated COUNT CURL-ARG...: the call makes so many requests, and each waits for the limit.
# curl must send within a third of the period, and a loaded machine can hold it up for 70 ms.
gated() {
    exits 0 ratelim wrap -r 1/500ms -- curl -sS -u a:b "${@:2}"
    stats ".attempts == $1 and .jobs.read == 1"
    referee ".fullest == 1 and .requests == $1" 500
}

@test "under wrap, the answer to a challenge waits for the limit" {
    gated 2 --digest "$URL/a?$DIGEST&then"
    prints /a
    requests '.[1].headers | tostring | contains("Digest username")'
}

@test "so does each round of a longer handshake" {
    [[ $(curl --version) == *NTLM* ]] || skip "this curl has no NTLM"
    gated 3 --anyauth "$URL/a?$NTLM&then"
    prints /a
}

@test "so does the round after a stale nonce" {
    gated 3 --digest "$URL/a?$DIGEST&then&$DIGEST,stale=true&then"
}

@test "so does the answer to a proxy's challenge" {
    gated 2 -x "$URL" --proxy-digest -U a:b "$(host a)/a?${DIGEST/401&header=WWW/407\&header=Proxy}&then"
}

@test "so does a body that was kept back for a challenge which did not come" {
    gated 2 --digest -d x "$URL/a"
    prints /a
    requests 'map(.body) == ["", "x"]'
}

@test "so does such a body after a redirect that keeps it" {
    echo x >file
    exits 75 ratelim wrap -r 2/h --max-wait 1s -- \
        curl -sS -u a:b --digest -L -T file "$URL/a?status=302&header=Location:/b"
    requests 'map(.body) == ["", ""]'
}

@test "so does the answer to a challenge that picks between Basic and Bearer" {
    exits 75 ratelim wrap -r 1/h --max-wait 1s -- curl -sS -u a:b --basic --oauth2-bearer t \
        "$URL/a?status=401&header=WWW-Authenticate:Bearer&then"
    request_count 1
}

@test "a POST that is redirected after its login is not held once it is done" {
    exits 0 ratelim wrap -r 3/h --max-wait 1s -- \
        curl -sS -u a:b --digest -L -d x "$URL/a?$DIGEST&then&status=307&header=Location:/b"
    prints /b
    request_count 3
}

@test "a POST that has no login to offer is not held once it is done" {
    exits 0 ratelim wrap -r 1/h --max-wait 1s -- curl -sS --digest -d x "$URL/a"
    prints /a
    requests 'map(.body) == ["x"]'
}

@test "a POST with an Expect header of its own is held after a 417" {
    exits 75 ratelim wrap -r 1/h --max-wait 1s -- \
        curl -sS -H 'expect: 100-continue' -d x "$URL/a?status=417"
    request_count 1
}

@test "an upload is held after a 417, in case it is sent again without Expect" {
    echo x >file
    exits 75 ratelim wrap -r 1/h --max-wait 1s -- curl -sS -T file "$URL/a?status=417&then"
    request_count 1
}

@test "a login that is turned down costs no more than its requests" {
    gated 2 --digest -w '%{http_code}\n' "$URL/a?$DIGEST"
    prints /a 401
}

@test "a challenge that curl will not answer costs nothing more" {
    gated 1 "$URL/a?$DIGEST"
}

@test "a round that the limit will not allow is not made" {
    exits 75 ratelim wrap -r 1/h --max-wait 1s -- curl -s --digest -u a:b "$URL/a?$DIGEST&then"
    says 'did not make the further request'
    request_count 1
}

@test "a curl line that pays for its rounds is dated from the last" {
    printf "curl -s --digest -u a:b '$URL/%s?$DIGEST&delay=150&then'\n" 1 2 3 4 >list
    exits 0 ratelim -r 4/400ms --cost 2 list
    referee '.fullest <= 4 and .requests == 8' 400
}
