/* The Cortex-M33 board starts in its secure state, and so from the secure addresses of its memory. */
MEMORY
{
  FLASH : ORIGIN = 0x10000000, LENGTH = 4M
  RAM   : ORIGIN = 0x38000000, LENGTH = 1M
}
