#!/usr/bin/env bats
# HTTP options, connections, TLS and HTTP/2.

load helpers

setup_test() {
    start_server
}

@test "-X, -H, -H @FILE and --data @FILE are as in curl" {
    printf 'X-B: 2\nX-C: 3\n' >headers
    printf 'k=v' >data
    urls 1 | exits 0 ratelim -X PATCH -H 'X-A: 1' -H @headers --data @data
    requests '.[0] | .method == "PATCH" and .body == "k=v"
              and (.headers | [.["x-a"], .["x-b"], .["x-c"]]) == ["1", "2", "3"]'
}

@test "-X HEAD waits for no body" {
    urls 2 | exits 0 ratelim -X HEAD
    requests 'map(.method) == ["HEAD", "HEAD"]'
}

@test "-u and --netrc send basic credentials" {
    urls 1 | exits 0 ratelim -u ann:pw
    echo 'machine 127.0.0.1 login ann password pw' >"$HOME/.netrc"
    urls 1 | exits 0 ratelim --netrc
    urls 1 | exits 0 ratelim
    requests 'map(.headers.authorization) == ["Basic YW5uOnB3", "Basic YW5uOnB3", null]'
}

@test "--proxy carries the request" {
    echo "$(host far)/a" | exits 0 ratelim --proxy "$URL"
    requests '.[0].target | startswith("http://far.localhost")'
}

@test "a compressed reply is decoded" {
    echo hello | gzip >hello.gz
    urls 1 '?file=hello.gz&header=Content-Encoding:gzip' | exits 0 ratelim
    prints hello
    requests '.[0].headers["accept-encoding"] | test("gzip")'
}

@test "--max-size counts what a reply decompresses to" {
    head -c 20M /dev/zero | gzip >bomb.gz
    urls 1 '?file=bomb.gz&header=Content-Encoding:gzip' | exits 1 ratelim --max-size 100000
    says '--max-size'
    prints
    request_count 1
}

@test "--max-size ends an endless reply" {
    urls 1 '?repeat=10000&endless' | exits 1 ratelim --max-size 1000000
    says '--max-size'
    prints
}

@test "a 303 turns a POST into a GET, and a 307 keeps it" {
    printf '%s\n' "$URL/a?status=303&header=Location:/seen" "$URL/b?status=307&header=Location:/kept" |
        exits 0 ratelim -k --data k=v
    prints /seen /kept
    requests '(to("/seen") + to("/kept") | map([.method, .body])) == [["GET", ""], ["POST", "k=v"]]'
}

@test "a redirect loop ends after ten hops" {
    urls 1 '?status=302&header=Location:%3Fstatus=302%26header=Location:%2523again' | exits 1 ratelim
    says 'redirect'
    request_count 11
}

@test "a redirect cannot reach a file" {
    echo private >file
    urls 1 "?status=302&header=Location:file://$PWD/file" | exits 1 ratelim
    prints
}

@test "connections are reused" {
    start_nginx
    URL=$NGINX_URL/connection urls 10 | exits 0 ratelim -j 1
    equal "connections" "$(sort -u out | wc -l)" 1
}

@test "HTTPS uses HTTP/2, many requests to a connection" {
    start_nginx
    URL=$TLS_URL/connection urls 30 | exits 0 ratelim -r 1000/s --cacert nginx/cert.pem
    equal "HTTP/2 replies" "$(grep -c '^HTTP/2' out)" 30
    (($(sort -u out | wc -l) < 5))
}

@test "an untrusted certificate fails, unless --insecure" {
    start_nginx
    echo "$TLS_URL/a" | exits 1 ratelim --retry-delay 1ms
    says certificate
    request_count 0
    echo "$TLS_URL/a" | exits 0 ratelim --insecure
    prints /a
}

@test "the limit holds over TLS and a slow link, from the first request on" {
    start_nginx
    # The relay and nginx can be held up too, so the margin must well exceed the jitter.
    start_relay "$TLS_PORT" 100 10
    URL=https://127.0.0.1:$PORT urls 60 | exits 0 ratelim -r 20/3s --cacert nginx/cert.pem
    referee '.requests == 60 and .fullest <= 20' 3000
}

@test "hundreds of requests are in flight at once, and each gets its own reply" {
    urls 600 '?delay=500' | exits 0 ratelim -r 10000/s -j 300 -k
    seq -f /%g 600 | diff - out
    referee '.in_flight > 128 and .in_flight <= 300'
}
