#include "cli/environment.h"

#include <gelf.h>
#include <string.h>

#include "base/settings.h"
#include "cli/toolkit.h"

void environment_set(struct environment *environment, const char *name, const char *value)
{
    set_variable(name, value);
    if (!has_word(environment->changed, name))
        ADD_WORD(environment->changed, name);
}

static void set_default(struct environment *environment, const char *name, const char *value)
{
    if (!*variable(name))
        environment_set(environment, name, value);
}

/* An empty entry means the current folder, so the list's own are kept and none is added. */
static word_list entries_besides(const char *name, const char *unwanted)
{
    word_list entries = {0};
    char *rest = *variable(name) ? FORMAT("%s", variable(name)) : NULL;
    for (const char *entry; (entry = strsep(&rest, ":"));)
        if (strcmp(entry, unwanted))
            ADD_WORD(entries, entry);
    return entries;
}

static void put_first(struct environment *environment, const char *name, const char *entry)
{
    word_list others = entries_besides(name, entry);
    environment_set(environment, name, others.count ? FORMAT("%s:%s", entry, join(others, ":")) : entry);
}

static void put_last(struct environment *environment, const char *name, const char *entry)
{
    word_list entries = entries_besides(name, entry);
    ADD_WORD(entries, entry);
    environment_set(environment, name, join(entries, ":"));
}

static void redirect(struct environment *environment)
{
    put_first(environment, "LD_AUDIT", FORMAT("%s/libcusim_redirect.so", environment->libraries));
}

/* Builds that look for the toolkit beside `nvcc` find only our wrapper there, and PyPI's is where none would look. */
static void expose_toolkit(struct environment *environment, const char *nvcc)
{
    const char *toolkit = parent_folder(parent_folder(nvcc)), *libraries = toolkit_libraries(toolkit);
    if (!libraries)
        return;
    const char *headers = FORMAT("%s/include", parent_folder(libraries));
    set_default(environment, "CUDA_HOME", toolkit);
    set_default(environment, "CUDA_PATH", toolkit);
    put_last(environment, "LIBRARY_PATH", libraries);
    if (exists(FORMAT("%s/cuda.h", headers))) {
        put_last(environment, "C_INCLUDE_PATH", headers);
        put_last(environment, "CPLUS_INCLUDE_PATH", headers);
    }
}

/* Only the driver is cusim's. The runtime and the builds stay as they are on that machine. */
static void enter_forwarding(struct environment *environment)
{
    set_variable("LD_LIBRARY_PATH", join(entries_besides("LD_LIBRARY_PATH", environment->libraries), ":"));
    put_first(environment, "LD_LIBRARY_PATH", FORMAT("%s/forward", environment->libraries));
}

void environment_enter(struct environment *environment)
{
    const char *libraries = environment->libraries;
    if (settings()->forward) {
        enter_forwarding(environment);
        return;
    }
    put_first(environment, "LD_LIBRARY_PATH", libraries);
    if (settings()->redirect)
        redirect(environment);

    put_first(environment, "PATH", FORMAT("%s/bin", libraries));
    /* For builds that call nvcc by its full path, and so pass the wrapper by. */
    environment_set(environment, "NVCC_APPEND_FLAGS", appended_flags(true));
    /* LDFLAGS would do as well, but would displace a Makefile's own `LDFLAGS ?=`. */
    set_default(environment, "CMAKE_TOOLCHAIN_FILE", FORMAT("%s/link/cusim.cmake", libraries));

    /* gcc tries ENTRY/../lib for every entry before any ENTRY itself, so only a folder named lib stays first. */
    put_first(environment, "LIBRARY_PATH", FORMAT("%s/link/lib", libraries));
    const char *nvcc = find_nvcc(libraries);
    if (nvcc)
        expose_toolkit(environment, nvcc);
    /* Last, so that -lcudart is the toolkit's own major version. */
    put_last(environment, "LIBRARY_PATH", libraries);
}

struct loading {
    bool rpath, runpath, thread_sanitizer;
};

static void read_dynamic_section(Elf *elf, Elf_Scn *section, size_t strings, struct loading *loading)
{
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Dyn entry;
    for (int index = 0; gelf_getdyn(data, index, &entry); index++) {
        const char *needed = entry.d_tag == DT_NEEDED ? elf_strptr(elf, strings, entry.d_un.d_val) : NULL;
        loading->thread_sanitizer |= needed && starts_with(needed, "libtsan.");
        loading->rpath |= entry.d_tag == DT_RPATH;
        loading->runpath |= entry.d_tag == DT_RUNPATH;
    }
}

/* A script, or a file that cannot be read, has none of these. */
static struct loading read_loading(int program)
{
    struct loading loading = {0};
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(program, ELF_C_READ_MMAP, NULL);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_DYNAMIC)
            read_dynamic_section(elf, section, header.sh_link, &loading);
    elf_end(elf);
    return loading;
}

void environment_fit(struct environment *environment, int program)
{
    struct loading loading = read_loading(program);
    if (loading.rpath && !loading.runpath && !settings()->forward)
        redirect(environment);
    /* Under an auditor, glibc sizes thread-local storage before it has seen the sanitizer's, which is nearly 1 MiB. */
    if (loading.thread_sanitizer && *variable("LD_AUDIT"))
        put_first(environment, "GLIBC_TUNABLES", "glibc.rtld.optional_static_tls=1048576");
}
