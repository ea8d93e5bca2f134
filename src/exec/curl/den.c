#include "exec/curl/den.h"

#include "base/file.h"
#include "exec/curl/protocol.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Above the descriptors that scripts pick for themselves. */
#define TETHER_LOWEST 30

static void remove_folder(const char *folder) {
    DIR *entries = opendir(folder);
    if (entries) {
        for (const struct dirent *entry; (entry = readdir(entries));) {
            unlinkat(dirfd(entries), entry->d_name, 0);
        }
        closedir(entries);
    }
    rmdir(folder);
}

static _Noreturn void sweep(const char *folder, int owned, int slack) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setsid();
    dup2(owned, 0);
    dup2(slack, 1);
    closefrom(2);
    for (int fd = 0; fd < 2; fd++) {
        poll(&(struct pollfd){.fd = fd}, 1, -1);
    }
    remove_folder(folder);
    _exit(0);
}

static bool start_sweeper(struct den *den) {
    int owned[2];
    int tied[2];
    if (pipe2(owned, O_CLOEXEC) != 0) {
        return false;
    }
    den->owner = owned[1];
    if (pipe2(tied, O_CLOEXEC) == 0) {
        den->slack = tied[0];
        den->tether = fcntl(tied[1], F_DUPFD, TETHER_LOWEST);
        close(tied[1]);
    }
    den->sweeper = den->tether < 0 ? -1 : fork();
    if (den->sweeper == 0) {
        sweep(den->folder, owned[0], den->slack);
    }
    close(owned[0]);
    return den->sweeper > 0;
}

/* It is installed, and built, beside this program. */
static char *find_shim(GError **error) {
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(self ? self : "");
    g_autofree char *shim = g_build_filename(folder, PROTOCOL_SHIM, NULL);
    if (access(shim, X_OK) != 0) {
        error_set(error, ERROR_USAGE, "cannot run %s: %s", shim, g_strerror(errno));
        return NULL;
    }
    return g_steal_pointer(&shim);
}

static bool add_shim(const struct den *den, const char *shim, const char *program) {
    g_autofree char *link = g_build_filename(den->folder, program, NULL);
    return symlink(shim, link) == 0 || errno == EEXIST;
}

static bool furnish(const struct den *den, const char *shim, const char *const *programs,
                    const char *limit) {
    bool done = add_shim(den, shim, "curl");
    for (; done && programs && *programs; programs++) {
        done = add_shim(den, shim, *programs);
    }
    g_autofree char *file = g_build_filename(den->folder, PROTOCOL_LIMIT_FILE, NULL);
    return done && (!limit || g_file_set_contents_full(file, limit, -1, 0, 0600, NULL));
}

bool den_open(struct den *den, const char *const *programs, const char *limit, GError **error) {
    *den = (struct den){.tether = -1, .slack = -1, .owner = -1};
    g_autofree char *shim = find_shim(error);
    g_autofree char *parent = g_canonicalize_filename(g_get_tmp_dir(), NULL);
    if (!shim) {
        return false;
    }
    if (strchr(parent, ':')) {
        return error_set(error, ERROR_USAGE, "TMPDIR has a colon, so it cannot go on a PATH");
    }
    g_autofree char *folder = g_build_filename(parent, "ratelim-XXXXXX", NULL);
    den->folder = g_strdup(g_mkdtemp(folder));
    if (!den->folder || !start_sweeper(den) || !furnish(den, shim, programs, limit)) {
        return error_set(error, ERROR_WRITE, "cannot set up a folder in %s: %s", parent,
                         g_strerror(errno));
    }
    const char *path = g_getenv("PATH");
    den->path = g_strconcat(folder, ":", path ? path : PROTOCOL_DEFAULT_PATH, NULL);
    return true;
}

void den_let_go(struct den *den) {
    file_close(&den->tether);
}

void den_close(struct den *den) {
    den_let_go(den);
    file_close(&den->owner);
    if (den->sweeper <= 0 && den->folder) {
        remove_folder(den->folder);
    } else if (den->sweeper > 0 && poll(&(struct pollfd){.fd = den->slack}, 1, 0) == 1) {
        waitpid(den->sweeper, NULL, 0);
    }
    file_close(&den->slack);
    g_free(den->folder);
    g_free(den->path);
}
