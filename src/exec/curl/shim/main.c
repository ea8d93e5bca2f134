/**
 * ratelim-shim stands in for curl, or for another program, under the name of a link to it. It asks
 * the gate whose socket lies beside that link, and then runs the real program. It is a program of
 * its own because loading libcurl would cost half as much again as the call itself.
 *
 *   series  a call's requests     arguments  curl's arguments for one     replay    its input
 *   fetch   a request's attempts  relay      one attempt and its output   keepsake  its files
 */
#include "exec/curl/shim/child.h"
#include "exec/curl/shim/replay.h"
#include "exec/curl/shim/series.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <unistd.h>

static char *limit_of(const char *folder) {
    g_autofree char *file = g_build_filename(folder, PROTOCOL_LIMIT_FILE, NULL);
    char *limit = NULL;
    g_file_get_contents(file, &limit, NULL, NULL);
    return limit;
}

/* An outer wrap's shim is run like the real program, unless it would charge the same limit again.
 */
static bool is_same_gate(const char *folder, const char *own) {
    g_autofree char *limit = limit_of(folder);
    g_autofree char *own_limit = limit ? limit_of(own) : NULL;
    return g_str_equal(folder, own) || (own_limit && g_str_equal(limit, own_limit));
}

static bool is_shim_folder(const char *folder) {
    g_autofree char *socket = g_build_filename(folder, PROTOCOL_SOCKET, NULL);
    return access(socket, F_OK) == 0;
}

/* What follows our folder on PATH: whatever comes before it has had its turn, and called us. */
static char *find_real(const char *own, const char *name) {
    const char *path = g_getenv("PATH");
    g_auto(GStrv) folders = g_strsplit(path ? path : "/usr/local/bin:/usr/bin:/bin", ":", -1);
    char **first = folders;
    for (char **folder = folders; *folder; folder++) {
        first = g_str_equal(*folder, own) ? folder + 1 : first;
    }
    for (char **folder = first; *folder; folder++) {
        g_autofree char *file = g_build_filename(**folder ? *folder : ".", name, NULL);
        if (access(file, X_OK) == 0 && !g_file_test(file, G_FILE_TEST_IS_DIR) &&
            !(is_shim_folder(*folder) && (first == folders || is_same_gate(*folder, own)))) {
            return g_steal_pointer(&file);
        }
    }
    shim_fail(SHIM_NOT_FOUND, "%s: command not found", name);
}

/* A closed stream must not be taken by one of our own files, and using it must still fail. */
static void plug_closed_streams(void) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0) {
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
        }
    }
}

int main(int argc G_GNUC_UNUSED, char **argv) {
    plug_closed_streams();
    const char *link = (const char *)getauxval(AT_EXECFN);
    g_autofree char *folder = g_path_get_dirname(link);
    g_autofree char *name = g_path_get_basename(link);
    if (g_str_equal(name, PROTOCOL_SHIM)) {
        shim_fail(2, "%s is a part of `ratelim wrap`, and is not run by hand", name);
    }
    g_autofree char *real = find_real(folder, name);
    const struct stand_in self = {folder, name, real, (const char *const *)argv};
    if (!g_str_equal(name, "curl")) {
        child_imitate(permit_run(&self, self.argv, ""));
    }
    const struct curl_call *call = curl_call_parse(self.argv + 1, replay_read_config);
    if (!call->makes_nothing) {
        child_imitate(series_run(&self, call));
    }
    replay_rewind();
    execv(real, argv);
    shim_fail(SHIM_NOT_RUN, "cannot run %s: %s", real, g_strerror(errno));
}
