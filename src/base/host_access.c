#include "base/host_access.h"

#include <errno.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Linux can since 5.14, and then finds nothing at address 0. Emulators take the advice and ignore it. */
static bool can_populate(void)
{
    static _Atomic enum { UNKNOWN, CAN, CANNOT } known;
    if (known == UNKNOWN)
        known = madvise(NULL, 1, MADV_POPULATE_READ) && errno == ENOMEM ? CAN : CANNOT;
    return known == CAN;
}

/* Faulting the pages in, which a copy would do anyway, reports what would have been a crash. */
static bool populate(uintptr_t start, uintptr_t end, bool write)
{
    start &= -(uintptr_t)sysconf(_SC_PAGESIZE);
    return !madvise((void *)start, end - start, write ? MADV_POPULATE_WRITE : MADV_POPULATE_READ);
}

/* The kernel compares the word, or adds 0 to it. At worst a thread wakes early, which any user of a futex expects. */
static bool touch_word(uintptr_t word, bool write)
{
    int operation = write ? FUTEX_WAKE_OP_PRIVATE : FUTEX_CMP_REQUEUE_PRIVATE;
    return syscall(SYS_futex, word, operation, 0, 0L, word, FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0)) >= 0 ||
           errno != EFAULT;
}

static bool touch_pages(uintptr_t start, uintptr_t end, bool write)
{
    for (uintptr_t address = start; address < end; address += rest_of_page(address))
        if (!touch_word(address - address % sizeof(uint32_t), write))
            return false;
    return true;
}

bool host_can_access(const void *address, size_t size, bool write)
{
    uintptr_t start = (uintptr_t)address, end = start + size;
    if (start < SMALLEST_PAGE || end < start)
        return false;
    int saved_errno = errno;
    bool can = !size || (can_populate() ? populate : touch_pages)(start, end, write);
    errno = saved_errno;
    return can;
}
