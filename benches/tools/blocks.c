/* Counts the blocks of code that the emulator runs. In Python this hook would be a hundred times slower. */
#include <stdint.h>
#include <stdlib.h>

enum { SLOTS = 1 << 18 };

struct block { uint64_t address, size, jumped, runs; };

static struct block table[SLOTS], *seen[SLOTS];
static size_t count;
static uint64_t fall_through;

void on_block(void *cpu, uint64_t address, uint32_t size, void *data) {
    uint64_t jumped = address != fall_through;
    fall_through = address + size;
    size_t slot = (address + jumped) % SLOTS;
    while (table[slot].runs && (table[slot].address != address || table[slot].size != size || table[slot].jumped != jumped))
        slot = (slot + 1) % SLOTS;
    if (!table[slot].runs) {
        if (count == SLOTS - 1) abort();
        table[slot] = (struct block){address, size, jumped, 0};
        seen[count++] = &table[slot];
    }
    table[slot].runs++;
}

/* Moves the blocks counted so far to `out`, unless it is null, and returns how many there were. */
size_t take(struct block *out) {
    size_t taken = count;
    if (!out) return taken;
    for (size_t i = 0; i < taken; i++) out[i] = *seen[i], seen[i]->runs = 0;
    count = fall_through = 0;
    return taken;
}
