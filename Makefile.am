AM_CPPFLAGS = -D_GNU_SOURCE -include config.h -iquote $(srcdir)/src $(DEPS_CFLAGS)
AM_CFLAGS = -std=c11 $(WARN_CFLAGS) $(MODE_CFLAGS)
ARFLAGS = cr
AM_LDFLAGS = $(MODE_LDFLAGS)
LDADD = libratelim.a $(HIREDIS_SSL_LIBS) $(DEPS_LIBS)

bin_PROGRAMS = ratelim
ratelim_SOURCES = src/app/main.c

# Everything but main(), so that the tests link what ships.
noinst_LIBRARIES = libratelim.a
libratelim_a_SOURCES =

noinst_PROGRAMS =
check_PROGRAMS =
unit_tests =
cli_tests =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = .clang-format .clang-tidy README.md dev docs $(debian_files)

debian_files = debian/changelog debian/control debian/copyright debian/docs debian/examples \
	debian/links debian/rules debian/source

# Each folder lists its own sources and unit tests.
include src/base/files.am
include src/job/files.am
include src/limit/files.am
include src/store/files.am
include src/store/backend/files.am
include src/sched/files.am
include src/input/files.am
include src/exec/files.am
include src/exec/curl/files.am
include src/output/files.am
include src/output/journal/files.am
include src/output/watch/files.am
include src/output/report/files.am
include src/cli/files.am
include src/app/files.am
include src/app/run/files.am
include src/app/dispatch/files.am
include src/app/wrap/files.am
include src/app/serve/files.am
include src/app/watch/files.am
include src/app/report/files.am
include tests/sim/files.am
include tests/fuzz/files.am
include tests/files.am
include bench/files.am

cli_tests += tests/cli/examples.bats
EXTRA_DIST += tests/cli/examples

# A short check of a finished build, for packagers. It needs only bats, curl, jq and redis-server.
.PHONY: check-examples
check-examples: all $(test_servers)
	BUILD_DIR='$(abs_builddir)' bats --print-output-on-failure $(srcdir)/tests/cli/examples.bats
