#include "samples.h"

#include <elf.h>
#include <lz4.h>
#include <zstd.h>

#define LITERAL(string) (struct bytes){string, sizeof(string) - 1}
#define BYTES_OF(object)                        \
    (struct bytes)                              \
    {                                           \
        (const char *)&(object), sizeof(object) \
    }

static void put(struct text *text, uint64_t value, size_t size)
{
    text_append(text, (const char *)&value, size);
}

static void pad(struct text *text)
{
    put(text, 0, -text->length % 8);
}

struct elf_builder {
    struct text file, names;
    Elf64_Shdr sections[16];
    uint16_t count;
};

static uint32_t add_section(struct elf_builder *elf, const char *name, Elf64_Shdr header, struct bytes bytes)
{
    header.sh_name = elf->names.length, header.sh_offset = elf->file.length, header.sh_size = bytes.size;
    text_append(&elf->names, name, strlen(name) + 1);
    text_append(&elf->file, bytes.start, bytes.size);
    pad(&elf->file);
    elf->sections[elf->count] = header;
    return elf->count++;
}

static void add_line_table(struct elf_builder *elf, const char *name, struct bytes files, struct bytes program)
{
    struct bytes parameters = LITERAL("\1\1\xfb\x0e\x0a\0\1\1\1\1\0\0\0\1"), set_address = LITERAL("\0\x09\2");
    struct text table = {0};
    put(&table, 6 + parameters.size + files.size + set_address.size + 8 + program.size, 4);
    put(&table, 2, 2);
    put(&table, parameters.size + files.size, 4);
    text_append(&table, parameters.start, parameters.size);
    text_append(&table, files.start, files.size);
    text_append(&table, set_address.start, set_address.size);
    Elf64_Rela relocation = {.r_offset = table.length, .r_info = ELF64_R_INFO(1, 2)};
    put(&table, 0, 8);
    text_append(&table, program.start, program.size);
    uint32_t index =
        add_section(elf, name, (Elf64_Shdr){.sh_type = SHT_PROGBITS}, (struct bytes){table.characters, table.length});
    add_section(elf, ".rela", (Elf64_Shdr){.sh_type = SHT_RELA, .sh_info = index}, BYTES_OF(relocation));
    text_release(&table);
}

static void add_ptx(struct elf_builder *elf, const char *ptx)
{
    struct text lines = {0};
    for (const char *at = ptx; *at; at++)
        put(&lines, *at == '\n' ? 0 : *at, 1);
    add_section(elf, ".nv_debug_ptx_txt", (Elf64_Shdr){.sh_type = SHT_PROGBITS},
                (struct bytes){lines.characters, lines.length});
    text_release(&lines);
    /* 1: add a row; 2: advance the address; 3: advance the line; 4: set the file; 0x90: set the caller's row. */
    add_line_table(elf, ".nv_debug_line_sass", LITERAL("\0\0"), LITERAL("\3\3\1\2\x10\3\2\1\0\1\1"));
    add_line_table(elf, ".debug_line", LITERAL("/caf\xc3\xa9\0\0a.cu\0\1\0\0b.h\0\0\0\0\0"),
                   LITERAL("\3\6\1\2\x10\3\2\1\0\3\x90\2\0\4\2\3\x15\1\0\1\1"));
}

struct text sample_cubin(struct sample_entry entry)
{
    struct elf_builder elf = {0};
    Elf64_Ehdr header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT, 0x41, 8},
        .e_type = ET_EXEC,
        .e_machine = EM_CUDA,
        .e_version = EV_CURRENT,
        .e_flags = entry.target.architecture << 8,
        .e_ehsize = sizeof header,
        .e_shentsize = sizeof(Elf64_Shdr),
    };
    text_append(&elf.file, (const char *)&header, sizeof header);
    add_section(&elf, "", (Elf64_Shdr){0}, LITERAL(""));
    uint8_t compatibility[] = {2, 9, entry.target.variant == 'a', 0};
    add_section(&elf, ".nv.compat", (Elf64_Shdr){.sh_type = SHT_LOPROC}, BYTES_OF(compatibility));
    if (!entry.is_empty_cubin) {
        uint32_t code = add_section(&elf, ".text.k", (Elf64_Shdr){.sh_type = SHT_PROGBITS}, LITERAL("code"));
        uint32_t names = add_section(&elf, ".strtab", (Elf64_Shdr){.sh_type = SHT_STRTAB}, LITERAL("\0k\0"));
        Elf64_Sym symbols[] = {{0}, {.st_name = 1, .st_shndx = code}};
        add_section(&elf, ".symtab", (Elf64_Shdr){.sh_type = SHT_SYMTAB, .sh_link = names}, BYTES_OF(symbols));
        uint32_t facts[] = {0x82f04, 1, SAMPLE_REGISTERS, 0x81104, 1, SAMPLE_FRAME_SIZE};
        add_section(&elf, ".nv.info", (Elf64_Shdr){.sh_type = SHT_LOPROC}, BYTES_OF(facts));
    }
    if (entry.ptx)
        add_ptx(&elf, entry.ptx);
    char names[256] = {0};
    memcpy(names, elf.names.characters, elf.names.length);
    header.e_shstrndx = add_section(&elf, "", (Elf64_Shdr){.sh_type = SHT_STRTAB}, BYTES_OF(names));
    header.e_shoff = elf.file.length, header.e_shnum = elf.count;
    text_append(&elf.file, (const char *)elf.sections, elf.count * sizeof *elf.sections);
    memcpy(elf.file.characters, &header, sizeof header);
    text_release(&elf.names);
    return elf.file;
}

static void add_entry(struct text *binary, struct sample_entry entry)
{
    struct text contents = {0};
    if (entry.target.kind == IMAGE_CUBIN)
        contents = sample_cubin(entry);
    else
        text_append(&contents, entry.ptx, strlen(entry.ptx) + 1);
    char packed[4096];
    struct bytes stored = {packed, 0};
    uint64_t flags = entry.target.variant == 'a' ? 0x100011 : entry.target.variant == 'f' ? 0x200011 : 0x11;
    switch (entry.compression) {
    case COMPRESSION_NONE: stored = (struct bytes){contents.characters, contents.length}; break;
    case COMPRESSION_LZ4:
        stored.size = LZ4_compress_default(contents.characters, packed, contents.length, sizeof packed);
        flags |= 0x2000;
        break;
    case COMPRESSION_ZSTD:
        stored.size = ZSTD_compress(packed, sizeof packed, contents.characters, contents.length, 1);
        flags |= 0x8000;
        break;
    }
    put(binary,
        entry.target.kind == IMAGE_PTX     ? 0x1010001
        : entry.target.kind == IMAGE_CUBIN ? 0x1010002
                                           : 0x1010008,
        4);
    put(binary, 72, 4);
    put(binary, round_up(stored.size, 8), 8);
    put(binary, entry.compression ? stored.size : 0, 8);
    put(binary, 0, 4);
    put(binary, entry.target.architecture, 4);
    put(binary, 64, 4);
    put(binary, strlen("a.cu"), 4);
    put(binary, flags, 8);
    put(binary, 0, 8);
    put(binary, entry.compression ? contents.length : 0, 8);
    text_append(binary, "a.cu\0\0\0", 8);
    text_append(binary, stored.start, stored.size);
    pad(binary);
    text_release(&contents);
}

struct text sample_fat_binary(const struct sample_entry *entries)
{
    struct text binary = {0};
    put(&binary, 0x00100001ba55ed50, 8);
    put(&binary, 0, 8);
    for (; entries->target.architecture; entries++)
        add_entry(&binary, *entries);
    uint64_t size = binary.length - 16;
    memcpy(binary.characters + 8, &size, sizeof size);
    return binary;
}
