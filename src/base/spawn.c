/* A child of ours would raise SIGCHLD in the program and answer its wait(). A process cloned without an exit signal
 * does neither, but only until it calls exec. So such a process starts the helper and leaves it an orphan. */
#include "base/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* glibc's clone(), by the name that the thread sanitizer does not intercept and mistake for a fork. */
extern __typeof__(clone) __clone;

struct plan {
    char *const *arguments;
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
};

/* The helper gets none of the program's descriptors, signal settings or terminal. */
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
    pid_t helper;
    int error = posix_spawn(&helper, plan->arguments[0], &plan->files, &plan->attributes, plan->arguments, environment);
    /* Returning ends a thread, for which qemu-user takes a lock that one of the program's may have held. */
    return (int)syscall(SYS_exit_group, error);
}

/* The go-between shares our memory, so none of the program's signal handlers may run in it. */
static int carry_out(struct plan *plan)
{
    _Alignas(16) char stack[64 << 10];
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pid_t process = __clone(go_between, stack + sizeof stack, CLONE_VM | CLONE_VFORK, plan);
    if (process < 0 && errno == EINVAL) /* qemu-user insists on the signal. */
        process = __clone(go_between, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, plan);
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

int spawn_helper(char *const *arguments)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return -1;
    struct plan plan = {.arguments = arguments};
    int error = prepare(&plan, ends[1]) ? carry_out(&plan) : ENOMEM;
    posix_spawn_file_actions_destroy(&plan.files);
    posix_spawnattr_destroy(&plan.attributes);
    close(ends[1]);
    if (!error)
        return move_above_streams(ends[0]);
    close(ends[0]);
    errno = error;
    return -1;
}
