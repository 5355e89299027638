/* The least that QEMU's mps2-an386 board needs before newlib's own start-up code. */
#include <stdint.h>
#include <stdlib.h>

#define CPACR (*(volatile uint32_t *)0xE000ED88)
#define FPU_FULL_ACCESS (0xFu << 20)
#define FIRST_STACK 0x20001000

extern void _start(void);

static void reset(void) {
    CPACR |= FPU_FULL_ACCESS;
    __asm__ volatile("dsb\n isb");
    _start();
}

/* A fault ends the run, with a failure. */
__attribute__((section(".vectors"))) const struct {
    uintptr_t stack;
    void (*reset)(void), (*nmi)(void), (*hard_fault)(void);
} vectors = {FIRST_STACK, reset, abort, abort};
