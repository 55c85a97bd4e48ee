#include "cli/binaries/saving.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file_advice.h"
#include "cli/outputs.h"
#include "cli/paths.h"

enum { LONGEST_STEM = 100 };

struct draft {
    const char *temporary; /* NULL for a folder that we made. */
    const char *path;
    struct draft *earlier;
};

/* A chain, newest first, so that a signal finds it whole. */
static struct draft *volatile drafts;

static void discard_drafts(void)
{
    for (const struct draft *draft = drafts; draft; draft = draft->earlier)
        (void)(draft->temporary ? unlink(draft->temporary) : rmdir(draft->path));
}

static void discard_on_signal(int number)
{
    discard_drafts();
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

static void add_draft(const char *temporary, const char *path)
{
    static const int endings[] = {SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
    if (!drafts) {
        (void)atexit(discard_drafts);
        for (size_t index = 0; index < COUNT_OF(endings); index++)
            if (signal(endings[index], discard_on_signal) == SIG_IGN)
                (void)signal(endings[index], SIG_IGN);
    }
    drafts = arena_copy(&scratch, &(struct draft){temporary, path, drafts}, sizeof(struct draft));
}

static const char *plain_stem(const char *path)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+-.";
    const char *name = basename(path);
    name += strspn(name, ".-");
    const char *extension = strrchr(name, '.');
    char *stem =
        FORMAT("%.*s", (int)MINIMUM(extension ? (size_t)(extension - name) : strlen(name), LONGEST_STEM), name);
    for (char *at = stem; *(at += strspn(at, plain));)
        *at = '_';
    return *stem ? stem : "module";
}

const char *saving_name(const char *base, const char *extension)
{
    static struct map uses;
    const char *name = FORMAT("%s%s", base, extension);
    void **place = map_place(&scratch, &uses, name, strlen(name));
    uint32_t *count = *place = *place ? *place : NEW(&scratch, uint32_t);
    return ++*count == 1 ? name : FORMAT("%s~%u%s", base, *count, extension);
}

const char *saving_stem(const struct module *module, const struct module_image *image)
{
    const char *source = source_of(module, image), *member = module->found->member;
    return saving_name(plain_stem(source ? source : member ? member : module->input->path), "");
}

const char *saving_default_folder(const struct input *input, const char *suffix)
{
    return FORMAT("%s%s", plain_stem(input->path), suffix);
}

static void write_and_close(int file, const char *path, struct bytes bytes)
{
    FILE *stream = file < 0 ? NULL : fdopen(file, "w");
    if (!stream || fwrite(bytes.start, 1, bytes.size, stream) != bytes.size || fclose(stream))
        fail(STATUS_FAILED, "cannot write to %s: %m. %s", path, file_advice(errno));
}

static void write_draft(const struct input *input, const char *path, struct bytes bytes)
{
    struct stat former;
    mode_t mask = umask(0), mode = 0666 & ~mask;
    umask(mask);
    if (is_same_file(path, input->path))
        fail(STATUS_USAGE, "%s is the input, and would be overwritten. Name another file", path);
    if (!lstat(path, &former) && !S_ISLNK(former.st_mode)) {
        mode = former.st_mode & ACCESSPERMS;
        int error = S_ISDIR(former.st_mode) ? EISDIR : access(path, W_OK) ? errno : 0;
        if (error)
            fail(STATUS_FAILED, "cannot write to %s: %s. %s", path, strerror(error), file_advice(error));
    }
    char *temporary = FORMAT("%s/.cusim-XXXXXX", parent_folder(path));
    int file = mkostemp(temporary, O_CLOEXEC);
    if (file >= 0) {
        add_draft(temporary, path);
        fchmod(file, mode);
    }
    write_and_close(file, path, bytes);
}

static void make_folder(const char *folder)
{
    struct stat status;
    if (!stat(folder, &status)) {
        if (!S_ISDIR(status.st_mode))
            fail(STATUS_USAGE, "%s is a file, and there are files to write into a folder. Name one with -o", folder);
        return;
    }
    if (errno == ENOENT && strcmp(parent_folder(folder), folder) != 0)
        make_folder(parent_folder(folder));
    if (!mkdir(folder, ACCESSPERMS))
        add_draft(NULL, folder);
    else if (errno != EEXIST)
        fail(STATUS_FAILED, "cannot make the folder %s: %m. %s", folder, file_advice(errno));
}

const char *save_in_folder(const struct input *input, const char *folder, const char *name, struct bytes bytes)
{
    const char *path = FORMAT("%s%s%s", folder, ends_with(folder, "/") ? "" : "/", name);
    make_folder(folder);
    write_draft(input, path, bytes);
    return path;
}

void save_as(const struct input *input, const char *path, struct bytes bytes)
{
    struct stat status;
    bool is_there = !stat(path, &status);
    const char *real = real_path(path);
    if (is_there && (!S_ISREG(status.st_mode) || !real))
        write_and_close(open(path, O_WRONLY | O_CLOEXEC), path, bytes);
    else
        write_draft(input, real ? real : path, bytes);
}

void saving_finish(void)
{
    for (const struct draft *draft = drafts; draft; draft = draft->earlier)
        if (draft->temporary && rename(draft->temporary, draft->path))
            fail(STATUS_FAILED, "cannot write to %s: %m. %s", draft->path, file_advice(errno));
    drafts = NULL;
}
