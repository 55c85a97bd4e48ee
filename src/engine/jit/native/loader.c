#include "engine/jit/native/loader.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/settings.h"
#include "engine/jit/native/cpu.h"

/* What LLVM calls where a CPU has no instruction for the job. */
// clang-format off
#define IMPORT(function) {#function, (void (*)(void))function}
static const struct {
    const char *name;
    void (*address)(void);
} imports[] = {
    IMPORT(memcpy), IMPORT(memmove), IMPORT(memset),
    IMPORT(fma), IMPORT(fmaf), IMPORT(sqrt), IMPORT(sqrtf), IMPORT(fmin), IMPORT(fminf), IMPORT(fmax), IMPORT(fmaxf),
    IMPORT(floor), IMPORT(floorf), IMPORT(ceil), IMPORT(ceilf), IMPORT(trunc), IMPORT(truncf),
    IMPORT(rint), IMPORT(rintf), IMPORT(nearbyint), IMPORT(nearbyintf), IMPORT(roundeven), IMPORT(roundevenf),
};
// clang-format on

#define NOT_LOADED SIZE_MAX

struct linker {
    const char *file;
    const Elf64_Shdr *sections;
    size_t section_count;
    const char *section_names, *symbol_names;
    const Elf64_Sym *symbols;
    size_t symbol_count, first_global;
    size_t *offsets; /* Of each section in the mapping. The global symbols' stubs come first. */
    char *mapping;
    size_t size;
    struct text *log;
};

static bool begins(const char *name, const char *prefix)
{
    return !strncmp(name, prefix, strlen(prefix));
}

static bool read_tables(struct linker *linker, const struct text *object)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)object->characters;
    if (object->length < sizeof *header || memcmp(header->e_ident, ELFMAG, SELFMAG) || header->e_type != ET_REL ||
        header->e_machine != cpu_machine || header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr) > object->length) {
        text_format(linker->log, "the compiler's answer is no object file for this CPU");
        return false;
    }
    linker->file = object->characters;
    linker->sections = (const Elf64_Shdr *)(linker->file + header->e_shoff);
    linker->section_count = header->e_shnum;
    linker->section_names = linker->file + linker->sections[header->e_shstrndx].sh_offset;
    for (size_t i = 0; i < linker->section_count; i++) {
        const Elf64_Shdr *section = &linker->sections[i];
        if (section->sh_type == SHT_SYMTAB) {
            linker->symbols = (const Elf64_Sym *)(linker->file + section->sh_offset);
            linker->symbol_count = section->sh_size / sizeof *linker->symbols;
            linker->first_global = section->sh_info;
            linker->symbol_names = linker->file + linker->sections[section->sh_link].sh_offset;
            return true;
        }
    }
    text_format(linker->log, "the code has no symbols");
    return false;
}

static bool lay_out(struct linker *linker)
{
    linker->size = (linker->symbol_count - linker->first_global) * STUB_SIZE;
    for (size_t i = 0; i < linker->section_count; i++) {
        const Elf64_Shdr *section = &linker->sections[i];
        const char *name = linker->section_names + section->sh_name;
        linker->offsets[i] = NOT_LOADED;
        if (!(section->sh_flags & SHF_ALLOC) || begins(name, ".eh_frame"))
            continue;
        if (section->sh_flags & SHF_WRITE && section->sh_size && !begins(name, ".data.rel.ro")) {
            text_format(linker->log, "the code has writable data, in %s", name);
            return false;
        }
        linker->offsets[i] = round_up(linker->size, MAXIMUM(section->sh_addralign, 1));
        linker->size = linker->offsets[i] + section->sh_size;
    }
    return true;
}

/* 0 if it is unknown. */
static uint64_t symbol_address(const struct linker *linker, const Elf64_Sym *symbol)
{
    if (symbol->st_shndx < linker->section_count && linker->offsets[symbol->st_shndx] != NOT_LOADED)
        return (uintptr_t)linker->mapping + linker->offsets[symbol->st_shndx] + symbol->st_value;
    for (size_t i = 0; i < COUNT_OF(imports); i++)
        if (!strcmp(imports[i].name, linker->symbol_names + symbol->st_name))
            return (uintptr_t)imports[i].address;
    return 0;
}

static char *stub_of(const struct linker *linker, size_t symbol)
{
    return symbol < linker->first_global ? NULL : linker->mapping + (symbol - linker->first_global) * STUB_SIZE;
}

static bool relocate(const struct linker *linker, const Elf64_Shdr *section)
{
    const Elf64_Rela *entries = (const Elf64_Rela *)(linker->file + section->sh_offset);
    for (size_t i = 0; i < section->sh_size / sizeof *entries; i++) {
        size_t symbol = ELF64_R_SYM(entries[i].r_info);
        struct relocation relocation = {
            .type = ELF64_R_TYPE(entries[i].r_info),
            .place = linker->mapping + linker->offsets[section->sh_info] + entries[i].r_offset,
            .symbol = symbol_address(linker, &linker->symbols[symbol]),
            .stub = (uintptr_t)stub_of(linker, symbol),
            .addend = entries[i].r_addend,
        };
        if (!relocation.symbol || !cpu_relocate(&relocation)) {
            text_format(linker->log, "the code's reference to '%s' cannot be resolved (relocation %u)",
                        linker->symbol_names + linker->symbols[symbol].st_name, relocation.type);
            return false;
        }
    }
    return true;
}

static bool fill(const struct linker *linker, struct native_code *code)
{
    for (size_t i = 0; i < linker->section_count; i++)
        if (linker->offsets[i] != NOT_LOADED && linker->sections[i].sh_type != SHT_NOBITS)
            memcpy(linker->mapping + linker->offsets[i], linker->file + linker->sections[i].sh_offset,
                   linker->sections[i].sh_size);
    for (size_t i = linker->first_global; i < linker->symbol_count; i++) {
        uint64_t address = symbol_address(linker, &linker->symbols[i]);
        cpu_write_stub(stub_of(linker, i), address);
        if (!strcmp(linker->symbol_names + linker->symbols[i].st_name, "run"))
            code->run = (void (*)(void))address;
    }
    for (size_t i = 0; i < linker->section_count; i++) {
        const Elf64_Shdr *section = &linker->sections[i];
        if (section->sh_type == SHT_RELA && linker->offsets[section->sh_info] != NOT_LOADED &&
            !relocate(linker, section))
            return false;
    }
    if (!code->run)
        text_format(linker->log, "the code does not define 'run'");
    return code->run;
}

static bool map(struct linker *linker, struct native_code *code)
{
    size_t size = round_up(linker->size + 1, sysconf(_SC_PAGESIZE));
    void *mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) {
        text_format(linker->log, "there is no memory for the code");
        return false;
    }
    *code = (struct native_code){.mapping = linker->mapping = mapping, .size = size};
    if (!fill(linker, code))
        return false;
    __builtin___clear_cache(linker->mapping, linker->mapping + size);
    if (!mprotect(mapping, size, PROT_READ | PROT_EXEC))
        return true;
    text_format(linker->log, "the system does not let the code run (%m)");
    return false;
}

/* perf looks for this very path, in a folder that others can write. */
static void add_to_perf_map(const struct native_code *code, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    int file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0)
        return;
    struct stat status;
    if (!fstat(file, &status) && status.st_uid == geteuid() && status.st_nlink == 1)
        dprintf(file, "%zx %zx %s\n", (size_t)code->mapping, code->size, name);
    close(file);
}

bool loader_load(const struct text *object, const char *name, struct native_code *code, struct text *log)
{
    struct linker linker = {.log = log};
    *code = (struct native_code){0};
    if (!read_tables(&linker, object))
        return false;
    linker.offsets = calloc(linker.section_count + 1, sizeof *linker.offsets);
    if (!linker.offsets)
        text_format(log, "there is no memory to link the code");
    bool loaded = linker.offsets && lay_out(&linker) && map(&linker, code);
    free(linker.offsets);
    if (!loaded)
        native_release(code);
    else if (settings()->perf_map)
        add_to_perf_map(code, name);
    return loaded;
}

void native_release(struct native_code *code)
{
    if (code->mapping)
        munmap(code->mapping, code->size);
    *code = (struct native_code){0};
}
