/* Running a program as a child, and taking the records that its processes write. */
#pragma once
#include "cli/command.h"
#include "records/channel.h"

struct watcher {
    enum tool tool;
    void (*take)(json_t *record, void *data); /* NULL if no tool is on. */
    /* All that has come so far was taken. May be NULL. */
    void (*pause)(void *data);
    void *data;
    pid_t program; /* Set before the first record. */
    bool has_run;  /* Set at the end. False if it could not be built or started. */
};

/* Starts it as `cusim run` would, passes on the signals that we are sent, and returns its wait status. */
int watch(struct invocation *invocation, struct watcher *watcher);
/* Ends this process in the way that the program ended. */
_Noreturn void end_like(int status);
