#include "records/channel.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { NAME_START = offsetof(struct sockaddr_un, sun_path) + 1 };

static const char *const variables[TOOL_COUNT] = {[TOOL_TRACE] = "CUSIM_TRACE_RECORDS",
                                                  [TOOL_CHECK] = "CUSIM_CHECK_RECORDS",
                                                  [TOOL_PROFILE] = "CUSIM_PROFILE_RECORDS"};

union control {
    struct cmsghdr header;
    char room[CMSG_SPACE(sizeof(struct ucred)) + CMSG_SPACE(sizeof(int))];
};

int channel_open(enum tool tool)
{
    /* Bound to no name, it gets an abstract one, which leaves nothing to clean up. */
    struct sockaddr_un own = {.sun_family = AF_UNIX};
    int channel = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (channel < 0 || setsockopt(channel, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) ||
        bind(channel, (struct sockaddr *)&own, sizeof own.sun_family) ||
        getsockname(channel, (struct sockaddr *)&own, &(socklen_t){sizeof own}) ||
        setenv(variables[tool], own.sun_path + 1, true))
        return -1;
    return channel;
}

bool channel_receive(int channel, void (*take)(json_t *record, void *data), void *data)
{
    static char bytes[1 << 18]; /* More than a socket takes by default. */
    union control control;
    struct msghdr message = {.msg_iov = &(struct iovec){bytes, sizeof bytes},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    ssize_t size = recvmsg(channel, &message, MSG_CMSG_CLOEXEC);
    if (size < 0)
        return false;
    struct ucred sender = {.uid = -1};
    int receipt = -1;
    for (struct cmsghdr *part = CMSG_FIRSTHDR(&message); part; part = CMSG_NXTHDR(&message, part))
        if (part->cmsg_type == SCM_RIGHTS)
            memcpy(&receipt, CMSG_DATA(part), sizeof receipt);
        else
            memcpy(&sender, CMSG_DATA(part), sizeof sender);
    /* Any user can reach an abstract name. */
    json_t *record = sender.uid == getuid() ? json_loadb(bytes, size, 0, NULL) : NULL;
    if (record)
        take(record, data);
    json_decref(record);
    if (receipt >= 0) {
        shutdown(receipt, SHUT_RDWR);
        close(receipt);
    }
    return true;
}

static struct receiver {
    struct sockaddr_un address;
    size_t name_length;
} receivers[TOOL_COUNT];

static void find_receivers(void)
{
    for (enum tool tool = 0; tool < TOOL_COUNT; tool++) {
        struct receiver *receiver = &receivers[tool];
        const char *name = getenv(variables[tool]) ?: "";
        *receiver = (struct receiver){{.sun_family = AF_UNIX}, strnlen(name, sizeof receiver->address.sun_path - 1)};
        memcpy(receiver->address.sun_path + 1, name, receiver->name_length);
    }
}

bool channel_exists(enum tool tool)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_receivers);
    return receivers[tool].name_length;
}

static bool send_text(struct receiver *receiver, char *text, int receipt)
{
    union control control = {.header = {CMSG_LEN(sizeof receipt), SOL_SOCKET, SCM_RIGHTS}};
    memcpy(CMSG_DATA(&control.header), &receipt, sizeof receipt);
    struct msghdr message = {.msg_name = &receiver->address,
                             .msg_namelen = NAME_START + receiver->name_length,
                             .msg_iov = &(struct iovec){text, strlen(text)},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = receipt < 0 ? 0 : CMSG_SPACE(sizeof receipt)};
    int sender = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (sender < 0)
        return false;
    bool sent = TEMP_FAILURE_RETRY(sendmsg(sender, &message, MSG_NOSIGNAL)) >= 0;
    close(sender);
    return sent;
}

/* The receipt is one end of a connection, which also ends if the command dies. */
bool channel_send(enum tool tool, const json_t *record, bool wait)
{
    char *text = channel_exists(tool) ? json_dumps(record, JSON_COMPACT) : NULL;
    if (!text)
        return false;
    int ends[2];
    wait = wait && !socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends);
    bool sent = send_text(&receivers[tool], text, wait ? ends[1] : -1);
    if (wait) {
        close(ends[1]);
        if (sent)
            (void)TEMP_FAILURE_RETRY(read(ends[0], text, 1));
        close(ends[0]);
    }
    free(text);
    return sent;
}
