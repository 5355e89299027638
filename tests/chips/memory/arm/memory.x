/* The Cortex-M0, M3 and M4F boards. The micro:bit is given this much, so that large models run on its core too. */
MEMORY
{
  FLASH : ORIGIN = 0x00000000, LENGTH = 4M
  RAM   : ORIGIN = 0x20000000, LENGTH = 1M
}

ASSERT(SIZEOF(.data) == 0, "a new state is not all zero bytes");
