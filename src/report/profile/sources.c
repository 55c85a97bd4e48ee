#include "report/profile/sources.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/user_file.h"
#include "report/printable.h"

enum { LINES_AROUND = 4, LONGEST_LINE = 1000 };

struct key {
    char text[24];
};

static struct key key_of(int64_t line)
{
    struct key key;
    (void)snprintf(key.text, sizeof key.text, "%lld", (long long)line);
    return key;
}

static json_t *tidy(char *line)
{
    line[length_of_start(line, LONGEST_LINE)] = '\0';
    return record_text(line);
}

static json_t *read_lines(const char *path, const json_t *wanted)
{
    FILE *file = user_file_open_source(path);
    if (!file)
        return NULL;
    json_t *lines = json_object();
    char *line = NULL;
    size_t size;
    for (int64_t number = 1; getline(&line, &size, file) > 0; number++)
        if (json_object_get(wanted, key_of(number).text))
            json_object_set_new(lines, key_of(number).text, tidy(number == 1 ? skip_byte_order_mark(line) : line));
    free(line);
    (void)fclose(file);
    return lines;
}

json_t *sources_read(const json_t *kernels)
{
    json_t *wanted = json_object(), *sources = json_object(), *kernel, *line, *numbers;
    size_t index, row;
    const char *path;
    json_array_foreach (kernels, index, kernel) {
        json_array_foreach (json_object_get(kernel, "lines"), row, line) {
            path = record_string(line, "file");
            if (!json_object_get(wanted, path))
                json_object_set_new(wanted, path, json_object());
            for (int near = -LINES_AROUND; near <= LINES_AROUND; near++)
                json_object_set(json_object_get(wanted, path), key_of(record_number(line, "line") + near).text,
                                json_true());
        }
    }
    json_object_foreach (wanted, path, numbers) {
        json_object_set_new(sources, path, read_lines(path, numbers));
    }
    json_decref(wanted);
    return sources;
}
