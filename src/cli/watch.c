#include "cli/watch.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/deadline.h"

enum { RECORDS_BETWEEN_SIGNALS = 256 };

static const int passed_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};

/* True once the program has ended. What a terminal sends has reached the program too. */
static bool take_signals(int signals, pid_t program, int *status)
{
    for (struct signalfd_siginfo info; read(signals, &info, sizeof info) > 0;)
        if (info.ssi_signo != SIGCHLD && info.ssi_code != SI_KERNEL && (pid_t)info.ssi_pid != program)
            kill(program, (int)info.ssi_signo);
    pid_t ended; /* Under a timeout, orphans are our children too. */
    while ((ended = waitpid(-1, status, WNOHANG)) > 0 && ended != program)
        continue;
    return ended;
}

/* Shared with the child, which gets to its exit handlers only if it has not become the program. */
static bool *start_failed;

static void note_failure(void)
{
    *start_failed = true;
}

int watch(struct invocation *invocation, struct watcher *watcher)
{
    sigset_t watched, former;
    sigemptyset(&watched);
    sigaddset(&watched, SIGCHLD);
    for (size_t index = 0; index < COUNT_OF(passed_signals); index++)
        sigaddset(&watched, passed_signals[index]);
    sigprocmask(SIG_BLOCK, &watched, &former);
    sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
    deadline_prepare();
    int channel = watcher->take ? channel_open(watcher->tool) : -1,
        signals = signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK);
    start_failed = mmap(NULL, sizeof *start_failed, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if ((watcher->take && channel < 0) || signals < 0 || start_failed == MAP_FAILED || (watcher->program = fork()) < 0)
        fail(STATUS_FAILED, "cannot watch a program: %m");
    if (!watcher->program) {
        (void)atexit(note_failure);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, &former, NULL);
        if (watcher->take)
            environment_ask_for_python_lines(&invocation->environment);
        become_program(invocation);
    }
    /* A reader of the report that goes away must not end the program. */
    signal(SIGPIPE, SIG_IGN);

    int status = 0;
    do {
        poll((struct pollfd[]){{channel, POLLIN, 0}, {signals, POLLIN, 0}}, 2, deadline_milliseconds());
        for (int count = 0; count < RECORDS_BETWEEN_SIGNALS && channel_receive(channel, watcher->take, watcher->data);)
            count++;
        if (watcher->pause)
            watcher->pause(watcher->data);
    } while (!take_signals(signals, watcher->program, &status) && !deadline_is_overdue());
    status = deadline_enforce(invocation->operands[0], status);
    /* Processes that outlive the program can add no more. */
    shutdown(channel, SHUT_RD);
    while (channel_receive(channel, watcher->take, watcher->data))
        continue;
    watcher->has_run = !*start_failed;
    return status;
}

void end_like(int status)
{
    if (WIFSIGNALED(status)) {
        sigset_t none;
        sigemptyset(&none);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0}); /* Ours would replace the program's. */
        signal(WTERMSIG(status), SIG_DFL);
        raise(WTERMSIG(status));
        sigprocmask(SIG_SETMASK, &none, NULL);
    }
    exit(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}
