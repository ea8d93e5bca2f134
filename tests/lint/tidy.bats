#!/usr/bin/env bats

load sources

@test "clang-tidy finds nothing" {
    cd "$BUILD_DIR"
    read -ra flags < <(make -s list-cflags)
    # Without carets, clang does not count aloud the warnings it hides in system headers.
    # Left to its default budget of paths, the analyser alone takes six minutes.
    flags+=(-Xclang -analyzer-config -Xclang max-nodes=30000)
    find "$SOURCE_DIR"/{bench,src,tests} -name '*.c' -print0 |
        xargs -0 -P "$(nproc)" -I{} clang-tidy --quiet {} -- "${flags[@]}" -fno-caret-diagnostics
}
