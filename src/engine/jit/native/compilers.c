#include "engine/jit/native/compilers.h"

#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/jit/compiler/protocol.h"
#include "engine/jit/native/spawn.h"

struct connection {
    bool is_busy;
    int socket;
    ino_t identity; /* Of the socket, or 0 without one. A program may close descriptors that are not its own. */
};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t released;
    struct connection connections[MOST_COMPILERS];
} pool = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, {{0}}};

static ino_t identify(int socket)
{
    struct stat status;
    return !fstat(socket, &status) && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

static bool is_open(const struct connection *connection)
{
    return connection->identity && connection->identity == identify(connection->socket);
}

static void disconnect(struct connection *connection)
{
    if (is_open(connection))
        close(connection->socket);
    connection->identity = 0;
}

/* A child must neither talk over its parent nor keep the parent's compilers alive. */
static void forget_after_fork(void)
{
    for (size_t i = 0; i < MOST_COMPILERS; i++) {
        disconnect(&pool.connections[i]);
        pool.connections[i].is_busy = false;
    }
    pool.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    pool.released = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
}

static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, forget_after_fork);
}

static struct connection *acquire(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    pthread_mutex_lock(&pool.lock);
    for (;; pthread_cond_wait(&pool.released, &pool.lock)) {
        for (size_t i = 0; i < MOST_COMPILERS; i++) {
            if (!pool.connections[i].is_busy) {
                pool.connections[i].is_busy = true;
                pthread_mutex_unlock(&pool.lock);
                return &pool.connections[i];
            }
        }
    }
}

static void release(struct connection *connection)
{
    pthread_mutex_lock(&pool.lock);
    connection->is_busy = false;
    pthread_cond_signal(&pool.released);
    pthread_mutex_unlock(&pool.lock);
}

static enum packet_kind ask(struct connection *connection, const char *module, size_t length, struct text *answer)
{
    enum packet_kind kind = PACKET_NONE;
    if (is_open(connection) && packet_send(connection->socket, PACKET_MODULE, module, length))
        kind = packet_receive(connection->socket, answer);
    if (kind == PACKET_NONE)
        disconnect(connection);
    return kind;
}

bool compilers_run(const char *module, size_t length, struct text *object, struct text *log)
{
    struct connection *connection = acquire();
    /* A compiler that was started earlier may have left since, so only a new one's silence is a failure. */
    enum packet_kind kind = ask(connection, module, length, object);
    if (kind == PACKET_NONE && (connection->socket = spawn_compiler(log)) >= 0) {
        connection->identity = identify(connection->socket);
        kind = ask(connection, module, length, object);
        if (kind == PACKET_NONE)
            text_format(log, "cusim-compiler ended without an answer: it crashed, or cannot load LLVM");
    }
    release(connection);
    if (kind == PACKET_REFUSAL) {
        text_format(log, "LLVM refused the code: %s", text_string(object));
        text_release(object);
    }
    return kind == PACKET_OBJECT;
}
