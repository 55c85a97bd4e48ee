/* A child of ours would raise SIGCHLD in the program and answer its wait(). A process cloned without an exit signal
 * does neither, but only until it calls exec. So such a process starts the compiler and leaves it an orphan. */
#include "engine/jit/native/spawn.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/jit/compiler/protocol.h"
#include "engine/jit/native/cpu.h"
#include "engine/jit/native/recipe.h"

/* glibc's clone(), by the name that the thread sanitizer does not intercept and mistake for a fork. */
extern __typeof__(clone) __clone;

struct plan {
    char *arguments[ARGUMENT_COUNT + 1];
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
};

/* Beside the library or, where the engine is part of a program, in the library's folder as seen from there. */
static void find_compiler(struct text *path)
{
    char folder[PATH_MAX] = "";
    Dl_info symbol;
    struct link_map *object;
    if (dladdr1((void *)find_compiler, &symbol, (void **)&object, RTLD_DL_LINKMAP) && object->l_name[0]) {
        dlinfo(object, RTLD_DI_ORIGIN, folder);
        text_format(path, "%s", folder);
    } else if (readlink("/proc/self/exe", folder, sizeof folder - 1) > 0) {
        text_format(path, "%.*s../lib/cusim", (int)(basename(folder) - folder), folder);
    }
    text_format(path, "/cusim-compiler");
}

/* The compiler gets none of the program's descriptors, signal settings or terminal. */
static bool prepare(struct plan *plan, int socket)
{
    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_init(&plan->attributes);
    posix_spawnattr_setsigdefault(&plan->attributes, &all);
    posix_spawnattr_setsigmask(&plan->attributes, &none);
    posix_spawnattr_setflags(&plan->attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_init(&plan->files);
    return !posix_spawn_file_actions_adddup2(&plan->files, socket, STDIN_FILENO) &&
           !posix_spawn_file_actions_addopen(&plan->files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0) &&
           !posix_spawn_file_actions_adddup2(&plan->files, STDOUT_FILENO, STDERR_FILENO) &&
           !posix_spawn_file_actions_addclosefrom_np(&plan->files, STDERR_FILENO + 1) &&
           !posix_spawn_file_actions_addchdir_np(&plan->files, "/");
}

/* An empty environment keeps LD_PRELOAD and its kin away. The exit status is an error number. */
__attribute__((no_sanitize("address", "thread"))) static int go_between(void *data)
{
    const struct plan *plan = data;
    char *environment[] = {NULL};
    pid_t compiler;
    return posix_spawn(&compiler, plan->arguments[0], &plan->files, &plan->attributes, plan->arguments, environment);
}

/* The go-between shares our memory, so none of the program's signal handlers may run in it. */
static int carry_out(struct plan *plan)
{
    _Alignas(16) char stack[64 << 10];
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pid_t process = __clone(go_between, stack + sizeof stack, CLONE_VM | CLONE_VFORK, plan);
    int status = 0, error = process < 0 ? errno : 0;
    if (process > 0 && waitpid(process, &status, __WALL) == process && WIFEXITED(status))
        error = WEXITSTATUS(status);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return error;
}

/* A program that has closed its standard streams must not find our socket in their place. */
static int move_above_streams(int descriptor)
{
    if (descriptor > STDERR_FILENO)
        return descriptor;
    int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(descriptor);
    return moved;
}

int spawn_compiler(struct text *log)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) {
        text_format(log, "there is no socket for the compiler (%m)");
        return -1;
    }
    struct text path = {0}, missing = {0};
    find_compiler(&path);
    cpu_list_missing_features(&missing);
    struct plan plan = {.arguments = {[0] = (char *)text_string(&path),
                                      [ARGUMENT_PASSES] = RECIPE_PASSES,
                                      [ARGUMENT_LEVEL] = RECIPE_LEVEL,
                                      [ARGUMENT_MISSING_FEATURES] = (char *)text_string(&missing)}};
    int error = prepare(&plan, ends[1]) ? carry_out(&plan) : ENOMEM;
    close(ends[1]);
    int socket = move_above_streams(ends[0]);
    if (error || socket < 0) {
        text_format(log, "%s cannot be started (%s)", text_string(&path), strerrordesc_np(error ? error : EMFILE));
        if (socket >= 0)
            close(socket);
        socket = -1;
    }
    posix_spawn_file_actions_destroy(&plan.files);
    posix_spawnattr_destroy(&plan.attributes);
    text_release(&path);
    text_release(&missing);
    return socket;
}
