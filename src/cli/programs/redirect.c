/* An auditor for the dynamic loader (rtld-audit(7)): a request for a library that cusim also has gets cusim's, whatever
 * DT_RPATH or a full path would have found. */
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

EXPORTED unsigned la_version(unsigned version)
{
    return version < LAV_CURRENT ? version : LAV_CURRENT;
}

EXPORTED char *la_objsearch(const char *name, __attribute__((unused)) uintptr_t *cookie, unsigned flag)
{
    static char ours[PATH_MAX]; /* The loader holds its lock until it has copied this. */
    Dl_info self;
    if (flag != LA_SER_ORIG || !dladdr(ours, &self))
        return (char *)name;
    int folder_length = basename(self.dli_fname) - self.dli_fname;
    int length = snprintf(ours, sizeof ours, "%.*s%s", folder_length, self.dli_fname, basename(name));
    return length < (int)sizeof ours && !access(ours, R_OK) ? ours : (char *)name;
}
