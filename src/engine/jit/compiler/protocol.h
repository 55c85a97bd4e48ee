/* Between the library and cusim-compiler, over a stream socket that is the compiler's standard input.
 * The library sends a module's text, and gets back an object file or the reason for a refusal. */
#pragma once
#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "base/text.h"

enum compiler_argument { ARGUMENT_PASSES = 1, ARGUMENT_LEVEL, ARGUMENT_MISSING_FEATURES, ARGUMENT_COUNT };

enum packet_kind { PACKET_NONE, PACKET_MODULE, PACKET_OBJECT, PACKET_REFUSAL };

struct packet_header {
    uint32_t kind, length;
};

static inline bool transfer(int socket, void *bytes, size_t size, bool is_sending)
{
    for (char *at = bytes, *end = at + size; at < end;) {
        ssize_t moved = is_sending ? send(socket, at, end - at, MSG_NOSIGNAL) : recv(socket, at, end - at, 0);
        if (moved > 0)
            at += moved;
        else if (!moved || errno != EINTR)
            return false;
    }
    return true;
}

static inline bool packet_send(int socket, enum packet_kind kind, const char *bytes, size_t length)
{
    struct packet_header header = {kind, length};
    return length <= UINT32_MAX && transfer(socket, &header, sizeof header, true) &&
           transfer(socket, (char *)bytes, length, true);
}

/* `contents` must be empty, and stays so on PACKET_NONE. */
static inline enum packet_kind packet_receive(int socket, struct text *contents)
{
    struct packet_header header;
    if (transfer(socket, &header, sizeof header, false) && text_resize(contents, header.length) &&
        transfer(socket, contents->characters, header.length, false))
        return header.kind;
    text_release(contents);
    return PACKET_NONE;
}
