# shellcheck shell=bash
# Every test runs the real binary in a folder of its own, with no configuration from outside.

load ../cli/helpers/processes
load ../cli/helpers/servers
load ../cli/helpers/redis
load ../cli/helpers/assertions

: "${BUILD_DIR:=$BATS_TEST_DIRNAME/../../build}"
export RATELIM=$BUILD_DIR/ratelim

# A file adds to this by defining setup_test.
setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir home tmp
    unset "${!RATELIM_@}" "${!XDG_@}" {http,https,all,no}_proxy {HTTP,HTTPS,ALL,NO}_PROXY
    export HOME=$PWD/home TMPDIR=$PWD/tmp LC_ALL=C.UTF-8
    export XDG_CONFIG_HOME=$HOME/config XDG_STATE_HOME=$HOME/state
    # Beside ASan, gcc's UBSan ignores log_path; aborting makes ASan write the report for it.
    export ASAN_OPTIONS=log_path=$PWD/sanitizer:handle_abort=1
    export UBSAN_OPTIONS=log_path=$PWD/sanitizer:abort_on_error=1
    exec </dev/null
    if declare -F setup_test >/dev/null; then
        setup_test
    fi
}

# bats shows what this prints only when the test has failed.
teardown() {
    stop_background
    cd "$BATS_TEST_TMPDIR" || return
    if [[ -z ${BATS_TEST_COMPLETED-} ]]; then
        head -v -c 1500 out err ./*.err 2>/dev/null || true
    fi
    local reports=(sanitizer.*)
    if [[ -e ${reports[0]} ]]; then
        cat "${reports[@]}"
        return 1
    fi
}

skip_if_sanitized() {
    if grep -q __asan_init "$RATELIM"; then
        skip "$1"
    fi
}
