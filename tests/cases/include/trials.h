/* Trials that may end in a sticky error. Those after one go on in a new process. */
#pragma once
#include <sys/wait.h>
#include <unistd.h>

#include <functional>
#include <vector>

#include "forms.h"

struct Trial {
    const char *label;
    std::function<void()> run;
};
static std::vector<Trial> trials;
#define TRIAL(label, ...) trials.push_back({label, [=] { __VA_ARGS__; }})

/* Waits for the device. False, after printing the status, if it has failed. */
static inline bool survived() {
    int status = cudaDeviceSynchronize();
    if (status) printf(" error %d", status);
    return !status;
}

/* Prints a line for each trial, which adds to it. Call it before CUDA is in use. */
static inline int run_trials() {
    for (size_t next = 0; next < trials.size();) {
        if (!fork()) {
            do {
                printf("%s:", trials[next].label);
                trials[next].run();
                printf("\n"), fflush(stdout);
            } while (++next < trials.size() && !cudaDeviceSynchronize());
            _exit(next);
        }
        int status;
        wait(&status);
        if (!WIFEXITED(status) || (size_t)WEXITSTATUS(status) <= next) return 1;
        next = WEXITSTATUS(status);
    }
    return 0;
}
