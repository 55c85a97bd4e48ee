#include "base/message.h"

#include <errno.h>
#include <unistd.h>

#include "base/settings.h"
#include "base/text.h"

void message(const char *format, ...)
{
    if (settings()->quiet)
        return;
    int saved_errno = errno;
    struct text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_format(&text, "cusim: ");
    text_format_list(&text, format, arguments);
    text_format(&text, "\n");
    va_end(arguments);
    (void)!write(STDERR_FILENO, text_string(&text), text.length);
    text_release(&text);
    errno = saved_errno;
}
