#!/usr/bin/env bats
# examples/nginx, as shipped but for its ports, in front of the test server.

load helpers
load helpers/serve

setup_test() {
    local example=$BATS_TEST_DIRNAME/../../examples/nginx port
    start_server
    start_serve --config "$example/ratelim.ini"
    port=$(free_port)
    SITE=http://127.0.0.1:$port
    sed -e "s/:8080;/:$port;/; s/:8081;/:${SERVE##*:};/; s/:3000;/:${URL##*:};/" \
        "$example/site.conf" >site.conf
    cat >nginx.conf <<END
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
    access_log off;
    $(printf '%s_temp_path tmp; ' client_body proxy fastcgi uwsgi scgi)
    include site.conf;
}
END
    PATH=$PATH:/usr/sbin spawn nginx nginx -p "$PWD" -c nginx.conf -e stderr
    wait_until test -s nginx.pid
}

@test "by address: the client gets the headers, and then 429" {
    gets 200 "$SITE/page" --data 'a body'
    equal headers "$(header X-RateLimit-Limit) $(header X-RateLimit-Remaining)" "20 19"
    lacks Retry-After headers
    equal statuses "$(statuses 25 "$SITE/page" | tally)" "200:19 429:6"
    gets 429 "$SITE/page" -H 'X-Real-IP: 127.0.0.9' --data 'a body'
    equal headers "$(header X-RateLimit-Limit) $(header X-RateLimit-Remaining)" "20 0"
    (($(header Retry-After) > 0 && $(header X-RateLimit-Reset) > EPOCHSECONDS))
    request_count 20
    gets 200 "$SITE/page" --interface 127.0.0.2
}

@test "by API key: each key has its own quota" {
    equal statuses "$(statuses 110 "$SITE/api/x" -H 'X-Api-Key: alice' | tally)" "200:100 429:10"
    request_count 100
    gets 200 "$SITE/api/x" -H 'X-Api-Key: bob'
    equal remaining "$(header X-RateLimit-Remaining)" 99
    gets 401 "$SITE/api/x"
    gets 404 "$SITE/_ratelim/by-key" -H 'X-Api-Key: bob'
}

@test "the application's own 403 stays a 403" {
    gets 403 "$SITE/page?status=403"
}

@test "while ratelim is down, clients get 503 and the application nothing" {
    stop_serve
    gets 503 "$SITE/page"
    request_count 0
}
