# shellcheck shell=bash
# HTTP servers on free loopback ports. They are stopped when the test ends.

free_port() {
    "$BUILD_DIR/tests/server/free-port"
}

# start_listener COMMAND...: start a program that prints its port; sets PORT.
start_listener() {
    mkfifo port
    "$@" >port 3>&- &
    read -rt "$TIME_LIMIT" PORT <port
    rm port
}

# start_server [OPTION...]: the test server, logging to requests.log; sets URL and PORT.
start_server() {
    start_listener "$BUILD_DIR/tests/server/server" --log requests.log "$@"
    URL=http://127.0.0.1:$PORT
}

# start_relay PORT DELAY-MS JITTER-MS: a slow link; sets PORT.
start_relay() {
    start_listener "$BUILD_DIR/tests/server/relay" --to "$1" --delay "$2" --jitter "$3"
}

# nginx in front of the test server; sets NGINX_URL, TLS_URL and TLS_PORT. See run-nginx.
start_nginx() {
    local port
    port=$(free_port)
    TLS_PORT=$(free_port)
    spawn nginx "$BATS_TEST_DIRNAME/../server/run-nginx" nginx "$port" "$TLS_PORT" "${URL##*:}"
    wait_until test -s nginx/nginx.pid
    export NGINX_URL=http://127.0.0.1:$port TLS_URL=https://127.0.0.1:$TLS_PORT
}

# host NAME: the test server under another host name. libcurl takes *.localhost for loopback.
host() {
    echo "http://$1.localhost:${URL##*:}"
}

# urls COUNT [SUFFIX]: $URL/1 to $URL/COUNT. A query scripts the reply; see tests/server/script.h.
urls() {
    seq "$1" | awk -v base="$URL" -v suffix="${2-}" '{ print base "/" $0 suffix }'
}

wait_for_requests() {
    wait_until has_lines "$1" requests.log
}
