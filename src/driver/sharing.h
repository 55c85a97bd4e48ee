/* Memory that other processes map. The exporter moves its pages into its zone's file, and a ticket says where. */
#pragma once
#include "driver/memory.h"

enum ticket_kind { TICKET_MEMORY = 0x6d697375, TICKET_EVENT, TICKET_POOLED };

/* The contents of an IPC handle. */
struct ticket {
    uint64_t kind;
    int64_t process, file;
    uint64_t inode; /* Tells the file from whatever a later process has under the same numbers. */
    uint64_t offset, size;
    uint64_t id;
};

/* `handle` has room for CU_IPC_HANDLE_SIZE bytes. The range must already be shared. */
CUresult ticket_write(void *handle, enum ticket_kind kind, struct zone *zone, const struct range *range, uint64_t id);
CUresult ticket_read(const void *handle, enum ticket_kind kind, struct ticket *ticket);
/* Opens the exporter's file, for the caller to close. */
CUresult ticket_open(const struct ticket *ticket, int *file);

/* Shares an allocation, once no task can be writing to its pages, and writes its ticket. */
CUresult allocation_export(struct allocation *allocation, enum ticket_kind kind, void *handle);
/* Maps what a ticket stands for, as a prepared allocation. Closes that if it fails. */
CUresult allocation_import(struct allocation *allocation, const struct ticket *ticket, int file, struct access access);
void allocation_unmap_import(struct allocation *allocation);
CUresult descriptor_copy(int file, int *copy);
/* The status and message for a failed system call. */
CUresult sharing_failed(const char *action);
