/* The stack lies at the bottom of the 16 KiB, so that an overflow faults instead of changing statics. */
MEMORY
{
  FLASH : ORIGIN = 0x00000000, LENGTH = 256K
  STACK : ORIGIN = 0x20000000, LENGTH = 4K
  RAM   : ORIGIN = 0x20001000, LENGTH = 12K
}

_stack_start = ORIGIN(STACK) + LENGTH(STACK);
_stack_end = ORIGIN(STACK);
