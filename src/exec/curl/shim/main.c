/**
 * ratelim-shim stands in for curl, or for another program, under the name of a link to it. It asks
 * the gate whose socket lies beside that link, and then runs the real program. It is a program of
 * its own because loading libcurl would cost half as much again as the call itself.
 *
 *   series  a call's requests     arguments  curl's arguments for one     replay    its input
 *   fetch   a request's attempts  relay      one attempt and its output   keepsake  its files
 *   permit  what the gates say    retries    curl's --retry               heads     its replies
 *   child   the real program      sequels    what curl asks unbidden      feeder    its upload
 */
#include "base/file.h"
#include "exec/curl/shim/child.h"
#include "exec/curl/shim/replay.h"
#include "exec/curl/shim/series.h"

#include <errno.h>
#include <sys/auxv.h>
#include <unistd.h>

static char *limit_of(const char *folder) {
    g_autofree char *file = g_build_filename(folder, PROTOCOL_LIMIT_FILE, NULL);
    char *limit = NULL;
    g_file_get_contents(file, &limit, NULL, NULL);
    return limit;
}

/* Shared limits are asked in the same order by everybody, after those that nobody else can hold. */
static int compare_gates(const void *a, const void *b) {
    g_autofree char *one = limit_of(*(const char *const *)a);
    g_autofree char *other = limit_of(*(const char *const *)b);
    return g_strcmp0(one, other);
}

/* An outer wrap must agree too, unless it would charge the same limit again. */
static void add_gate(GPtrArray *gates, const char *folder) {
    g_autofree char *limit = limit_of(folder);
    for (guint i = 0; i < gates->len; i++) {
        if (g_str_equal(folder, gates->pdata[i]) ||
            (limit && compare_gates(&folder, &gates->pdata[i]) == 0)) {
            return;
        }
    }
    g_ptr_array_add(gates, g_strdup(folder));
    g_ptr_array_sort(gates, compare_gates);
}

static bool is_shim_folder(const char *folder) {
    g_autofree char *socket = g_build_filename(folder, PROTOCOL_SOCKET, NULL);
    return access(socket, F_OK) == 0;
}

/*
 * What follows our folder on PATH: whatever comes before it has had its turn, and called us.
 * Other shims on the way are not run, but added to `gates`.
 */
static char *find_real(const char *own, const char *name, GPtrArray *gates) {
    const char *path = g_getenv("PATH");
    g_auto(GStrv) folders = g_strsplit(path ? path : PROTOCOL_DEFAULT_PATH, ":", -1);
    char **first = folders;
    for (char **folder = folders; *folder; folder++) {
        first = g_str_equal(*folder, own) ? folder + 1 : first;
    }
    for (char **folder = first; *folder; folder++) {
        g_autofree char *file = g_build_filename(**folder ? *folder : ".", name, NULL);
        if (access(file, X_OK) == 0 && !g_file_test(file, G_FILE_TEST_IS_DIR)) {
            if (!is_shim_folder(*folder)) {
                return g_steal_pointer(&file);
            }
            if (first != folders) {
                add_gate(gates, *folder);
            }
        }
    }
    shim_fail(SHIM_NOT_FOUND, "%s: command not found", name);
}

static void extend_lineage(void) {
    const char *above = g_getenv(PROTOCOL_LINEAGE_VARIABLE);
    g_autofree char *lineage = g_strdup_printf("%s%d ", above ? above : "", getpid());
    g_setenv(PROTOCOL_LINEAGE_VARIABLE, lineage, true);
}

int main(int argc G_GNUC_UNUSED, char **argv) {
    file_plug_closed_streams();
    const char *link = (const char *)getauxval(AT_EXECFN);
    g_autofree char *folder = g_path_get_dirname(link);
    g_autofree char *name = g_path_get_basename(link);
    if (g_str_equal(name, PROTOCOL_SHIM)) {
        shim_fail(2, "%s is a part of `ratelim wrap`, and is not run by hand", name);
    }
    extend_lineage();
    g_autoptr(GPtrArray) gates = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(gates, g_strdup(folder));
    g_autofree char *real = find_real(folder, name, gates);
    g_ptr_array_add(gates, NULL);
    const struct stand_in self = {folder, (const char *const *)gates->pdata, name, real,
                                  (const char *const *)argv};
    if (!g_str_equal(name, "curl")) {
        child_imitate(permit_run(&self, self.argv, ""));
    }
    struct curl_call *call = curl_call_parse(self.argv + 1, replay_read_config);
    if (!call->makes_nothing) {
        child_imitate(series_run(&self, call));
    }
    replay_rewind();
    execv(real, argv);
    shim_fail(SHIM_NOT_RUN, "cannot run %s: %s", real, g_strerror(errno));
}
