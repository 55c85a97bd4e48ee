/* Reading what a program's pointers lead to. Any of them may be wild, and the call may have said so. */
#pragma once
#include "records/record.h"

/* Returns how many of the bytes could be read. At most a page. */
size_t peek(void *copy, uint64_t address, size_t size);
/* A word of up to 8 bytes, or 0. */
uint64_t peek_unsigned(uint64_t address, size_t size);
int64_t peek_signed(uint64_t address, size_t size);

/* Values for a record. Numbers that JSON's readers would not hold are strings. */
json_t *peek_integer(uint64_t address, size_t size, bool is_signed);
json_t *peek_float(uint64_t address, size_t size);
/* {"string": ...}, or the address if that cannot be read. */
json_t *peek_string(uint64_t address, size_t limit);
/* In hexadecimal, in the order of their addresses. */
json_t *peek_bytes(uint64_t address, size_t size);
