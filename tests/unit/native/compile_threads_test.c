#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/jit/native.h"
#include "engine/jit/native/compilers.h"
#include "scratch.h"
#include "unit.h"

enum { MOST_DESCRIPTORS = 64 };

/* With constants, a table of addresses, an internal call, inline assembly and a library call. */
static struct text sample(int factor)
{
    struct text module = {0};
    text_format(&module,
                "@table = private constant [2 x ptr] [ptr @scale, ptr @scale]\n"
                "define internal void @scale(ptr %%p) noinline {\n"
                "  %%v = load <4 x i32>, ptr %%p, align 4\n"
                "  %%w = mul <4 x i32> %%v, <i32 %d, i32 3, i32 5, i32 7>\n"
                "  store <4 x i32> %%w, ptr %%p, align 4\n"
                "  ret void\n}\n"
                "define void @run(ptr %%to, ptr %%from, i64 %%size, i64 %%which) {\n"
                "  call void @llvm.memcpy.p0.p0.i64(ptr %%to, ptr %%from, i64 %%size, i1 false)\n"
                "  call void asm sideeffect \"nop\", \"\"()\n"
                "  %%slot = getelementptr ptr, ptr @table, i64 %%which\n"
                "  %%f = load volatile ptr, ptr %%slot\n"
                "  call void %%f(ptr %%to)\n"
                "  call void @scale(ptr %%to)\n"
                "  ret void\n}\n",
                factor);
    return module;
}

static bool scales_by(struct native_code *code, int factor)
{
    int from[] = {1, 2, 3, 4}, to[4] = {0};
    ((void (*)(int *, int *, size_t, size_t))code->run)(to, from, sizeof from, 1);
    native_release(code);
    return !memcmp(to, (int[]){factor * factor, 18, 75, 196}, sizeof to);
}

static bool compiles(int factor)
{
    struct text module = sample(factor), log = {0};
    struct native_code code;
    bool compiled = native_compile(module.characters, module.length, "sample", &code, &log);
    fputs(text_string(&log), stderr);
    text_release(&module);
    text_release(&log);
    return compiled && scales_by(&code, factor);
}

static bool file_has(const char *path, const char *wanted)
{
    char line[1024];
    bool found = false;
    FILE *file = fopen(path, "r");
    while (file && !found && fgets(line, sizeof line, file))
        found = strstr(line, wanted);
    if (file)
        fclose(file);
    return found;
}

static int sockets_at_start;

static int count_sockets(int *last)
{
    int count = 0, type;
    for (int descriptor = 0; descriptor < MOST_DESCRIPTORS; descriptor++)
        if (!getsockopt(descriptor, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type}))
            count++, *last = descriptor;
    return count - sockets_at_start;
}

static const char *perf_map_path(void)
{
    static char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    return path;
}

static volatile sig_atomic_t child_signals;

static void count_signal(__attribute__((unused)) int signal)
{
    child_signals++;
}

/* qemu-user has no child that ends without a signal. */
static bool has_silent_children(void)
{
    pid_t child = (pid_t)syscall(SYS_clone, 0L, 0L, 0L, 0L, 0L);
    if (!child)
        syscall(SYS_exit_group, 0);
    return child > 0 && waitpid(child, NULL, __WALL) == child;
}

TEST(the_program_does_not_notice_the_compiler)
{
    int ends[2];
    assert_int_equal(pipe2(ends, O_NONBLOCK), 0);
    signal(SIGCHLD, count_signal);
    assert_true(compiles(2));
    signal(SIGCHLD, SIG_DFL);
    assert_int_equal(child_signals, !has_silent_children());
    assert_int_equal(waitpid(-1, NULL, WNOHANG | __WALL), -1);
    assert_int_equal(errno, ECHILD);
    close(ends[1]);
    assert_int_equal(read(ends[0], &(char){0}, 1), 0);
    close(ends[0]);
    assert_false(file_has("/proc/self/maps", "LLVM"));
}

TEST(compiled_code_is_cached_and_named)
{
    struct text module = sample(3);
    struct native_code code;
    assert_false(native_find(module.characters, module.length, "found", &code));
    assert_true(compiles(3));
    assert_true(native_find(module.characters, module.length, "found", &code));
    char line[128];
    snprintf(line, sizeof line, "%zx r-xp", (size_t)code.mapping + code.size);
    assert_true(file_has("/proc/self/maps", line));
    snprintf(line, sizeof line, "%zx %zx found\n", (size_t)code.mapping, code.size);
    assert_true(file_has(perf_map_path(), line));
    assert_true(scales_by(&code, 3));
    text_release(&module);
}

static void expect_refusal(const char *module, const char *reason)
{
    struct text log = {0};
    struct native_code code;
    assert_false(native_compile(module, strlen(module), "bad", &code, &log));
    if (!strstr(text_string(&log), reason))
        fail_msg("'%s' does not say '%s'", text_string(&log), reason);
    assert_false(native_find(module, strlen(module), "bad", &code));
    text_release(&log);
    assert_true(compiles(4));
}

TEST(bad_modules_are_refused_with_the_reason)
{
    expect_refusal("nonsense", "kernel:1:1");
    expect_refusal("define i32 @run() {\n %a = add i32 %a, 1\n ret i32 %a\n}", "may reference their own value");
    expect_refusal("define void @run() {\n call void asm sideeffect \"nonsense\", \"\"()\n ret void\n}", "nonsense");
    expect_refusal("declare void @exit()\ndefine void @run() {\n call void @exit()\n ret void\n}", "'exit'");
    expect_refusal("@v = global i32 1\ndefine void @run() {\n ret void\n}", "writable data");
    expect_refusal("define void @other() {\n ret void\n}", "'run'");
    /* LLVM does not survive this one. */
    expect_refusal("define i32 @run() {\n %a = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()\n ret i32 %a\n}", "LLVM");
}

TEST(a_socket_that_the_program_replaced_is_left_alone)
{
    int socket = -1, ends[2];
    assert_true(compiles(5));
    assert_int_equal(count_sockets(&socket), 1);
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), 0);
    assert_int_equal(dup2(ends[0], socket), socket);
    assert_true(compiles(6));
    assert_int_equal(read(ends[1], &(char){0}, 1), -1);
    assert_int_equal(close(socket) | close(ends[0]) | close(ends[1]), 0);
}

/* As a reaper of orphans this process inherits the child's compiler, and so sees it end. */
TEST(a_forked_child_has_its_own_compiler_which_ends_with_it)
{
    int socket, status, ended = 0;
    assert_true(compiles(7));
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (!fork()) {
        bool is_right = !count_sockets(&socket) && compiles(8);
        unlink(perf_map_path());
        _exit(!is_right);
    }
    for (; wait(&status) > 0; ended++)
        assert_int_equal(status, 0);
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    assert_int_equal(ended, 2);
    assert_true(compiles(9));
}

static void *compile_some(void *first)
{
    return compiles(*(int *)first) && compiles(*(int *)first + 1) ? first : NULL;
}

TEST(threads_share_a_few_compilers)
{
    pthread_t threads[2 * MOST_COMPILERS];
    int factors[COUNT_OF(threads)], socket;
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        factors[i] = 10 + i;
        assert_int_equal(pthread_create(&threads[i], NULL, compile_some, &factors[i]), 0);
    }
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        void *result;
        pthread_join(threads[i], &result);
        assert_non_null(result);
    }
    assert_in_range(count_sockets(&socket), 1, MOST_COMPILERS);
}

static int set_up(void **state)
{
    sockets_at_start = count_sockets(&(int){0});
    return scratch_create(state) || setenv("CUSIM_CACHE", *state, 1) || setenv("CUSIM_PERF_MAP", "1", 1);
}

static int tear_down(void **state)
{
    unlink(perf_map_path());
    return scratch_remove(state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_program_does_not_notice_the_compiler),
        cmocka_unit_test(compiled_code_is_cached_and_named),
        cmocka_unit_test(bad_modules_are_refused_with_the_reason),
        cmocka_unit_test(a_socket_that_the_program_replaced_is_left_alone),
        cmocka_unit_test(a_forked_child_has_its_own_compiler_which_ends_with_it),
        cmocka_unit_test(threads_share_a_few_compilers),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
