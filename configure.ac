AC_INIT([ratelim], [0.1.0])
AC_CONFIG_SRCDIR([src/app/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects -Wall])
AM_SILENT_RULES([yes])

dnl The sanitized build only runs the tests, and compiles in half the time like this.
AS_IF([test "$enable_sanitizers" = yes], [: "${CFLAGS=-Og -g1}"], [: "${CFLAGS=-O2 -g}"])
AC_PROG_CC
AC_PROG_AWK
AC_PROG_RANLIB
AM_PROG_AR
AC_SYS_LARGEFILE
AC_SEARCH_LIBS([pow], [m])

PKG_CHECK_MODULES([DEPS], [libcurl >= 7.85 jansson >= 2.13 libevent_core >= 2.1 libevent_extra glib-2.0 >= 2.68
                           sqlite3 >= 3.35 hiredis >= 0.14])
PKG_CHECK_MODULES([HIREDIS_SSL], [hiredis_ssl openssl],
  [AC_DEFINE([HAVE_HIREDIS_SSL], [1], [hiredis can speak TLS])], [:])
dnl libcsv ships no pkg-config file.
AC_SEARCH_LIBS([csv_init], [csv], [], [AC_MSG_ERROR([libcsv is missing (Debian: libcsv-dev)])])

dnl Warnings in the libraries' headers are not ours to fix.
DEPS_CFLAGS=`echo " $DEPS_CFLAGS $HIREDIS_SSL_CFLAGS" | sed 's/ -I/ -isystem /g'`

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AC_ARG_ENABLE([sanitizers], [AS_HELP_STRING([--enable-sanitizers], [build with ASan and UBSan])])

WARN_CFLAGS="-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wstrict-prototypes \
-Wmissing-prototypes -Wwrite-strings -Wundef -Wvla"
AS_IF([test "$enable_werror" = yes], [WARN_CFLAGS="$WARN_CFLAGS -Werror"])
AC_SUBST([WARN_CFLAGS])

AS_IF([test "$enable_sanitizers" = yes],
  [MODE_CFLAGS="-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer"],
  [MODE_CFLAGS="-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -fstack-protector-strong -fstack-clash-protection -fPIE"
   MODE_LDFLAGS="-pie -Wl,-z,relro,-z,now"])
AC_SUBST([MODE_CFLAGS])
AC_SUBST([MODE_LDFLAGS])

AC_CONFIG_HEADERS([config.h])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
