/* Filtering and nothing else, as in flash.rs. Every C firmware has a memset already. */
#include <string.h>

#include "room.h"

room_filter filter;
room_reading reading;
room_estimate estimate;
void *(*volatile fill)(void *, int, size_t);

void _start(void) {
    fill = memset;
#ifdef FILTERS
    room_filter_init(&filter);
    for (;;) {
        room_filter_update(&filter, &room_factory, reading, &estimate);
    }
#endif
}
