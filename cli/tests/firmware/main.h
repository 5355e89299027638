/* What the four jobs share. Their files are the host's, through semihosting. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define MOST_ROWS 4000
#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)
#define OK(call) CHECK((call) == 0)

void check(int holds, const char *condition, const char *file, int line);
FILE *open_file(const char *path, const char *mode);
/* Returns how many rows of so many numbers it has read. */
size_t read_rows(const char *path, double *values, size_t columns);
size_t read_bytes(const char *path, uint8_t *bytes, size_t most);
void write_bytes(const char *path, const uint8_t *bytes, size_t length);

void run_room(void);
void run_lift(void);
void run_wand(void);
void run_pump(void);
