/* Each host thread's stack of contexts. It holds handles, so a context may end while it is current elsewhere. */
#include <stdlib.h>

#include "driver/stream.h"

static _Thread_local struct thread self;

static void end_thread(void *data)
{
    struct thread *thread = data;
    if (driver_is_ready()) {
        driver_lock();
        for (struct link *link; (link = chain_take(&thread->streams));)
            object_close(CONTAINER(link, struct stream, thread_link));
        driver_unlock();
    }
    free(thread->stack);
    *thread = (struct thread){0};
}

struct thread *thread_state(void)
{
    static pthread_key_t key;
    static bool has_key;
    has_key = has_key || !pthread_key_create(&key, end_thread);
    return has_key && (pthread_getspecific(key) || !pthread_setspecific(key, &self)) ? &self : NULL;
}

static CUcontext top(void)
{
    return self.depth ? self.stack[self.depth - 1] : NULL;
}

CUresult thread_push(CUcontext handle)
{
    if (self.depth == self.capacity) {
        size_t capacity = self.capacity * 2 + 8;
        CUcontext *grown = thread_state() ? reallocarray(self.stack, capacity, sizeof *grown) : NULL;
        if (!grown)
            return CUDA_ERROR_OUT_OF_MEMORY;
        self.stack = grown;
        self.capacity = capacity;
    }
    self.stack[self.depth++] = handle;
    return CUDA_SUCCESS;
}

void thread_leave(CUcontext handle)
{
    self.depth -= self.depth && top() == handle;
}

struct context *context_current(void)
{
    return object_find(&context_class, top());
}

CUresult context_get_current(struct context **context)
{
    *context = context_current();
    if (!*context)
        return top() ? CUDA_ERROR_CONTEXT_IS_DESTROYED : CUDA_ERROR_INVALID_CONTEXT;
    return context_status(*context);
}

CUresult driver_require_context(void)
{
    TRY(driver_require_init());
    struct context *context;
    return context_get_current(&context);
}

CUresult driver_cuCtxGetCurrent(CUcontext *handle)
{
    return GIVE(handle, top());
}

CUresult driver_cuCtxPushCurrent_v2(CUcontext handle)
{
    if (!handle)
        return CUDA_ERROR_INVALID_VALUE;
    return object_find(&context_class, handle) ? thread_push(handle) : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult driver_cuCtxPopCurrent_v2(CUcontext *handle)
{
    OFFER(handle, top());
    if (!self.depth)
        return CUDA_ERROR_INVALID_CONTEXT;
    self.depth--;
    return CUDA_SUCCESS;
}

CUresult driver_cuCtxSetCurrent(CUcontext handle)
{
    if (handle && !object_find(&context_class, handle))
        return CUDA_ERROR_INVALID_CONTEXT;
    thread_leave(top());
    return handle ? thread_push(handle) : CUDA_SUCCESS;
}
