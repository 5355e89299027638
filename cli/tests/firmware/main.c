/* Runs each job on a log, and writes its decisions for check.py to compare with the tool's. */
#include "main.h"

#include <stdlib.h>

void check(int holds, const char *condition, const char *file, int line) {
    if (!holds) {
        printf("%s:%d: failed: %s\n", file, line, condition);
        exit(EXIT_FAILURE);
    }
}

FILE *open_file(const char *path, const char *mode) {
    FILE *file = fopen(path, mode);
    CHECK(file != NULL);
    return file;
}

size_t read_rows(const char *path, double *values, size_t columns) {
    return read_bytes(path, (uint8_t *)values, MOST_ROWS * columns * sizeof *values) / (columns * sizeof *values);
}

size_t read_bytes(const char *path, uint8_t *bytes, size_t most) {
    FILE *file = open_file(path, "rb");
    size_t length = fread(bytes, 1, most, file);
    OK(fclose(file));
    return length;
}

void write_bytes(const char *path, const uint8_t *bytes, size_t length) {
    FILE *file = open_file(path, "wb");
    CHECK(fwrite(bytes, 1, length, file) == length);
    OK(fclose(file));
}

int main(void) {
    run_room();
    run_lift();
    run_wand();
    run_pump();
    return EXIT_SUCCESS;
}
