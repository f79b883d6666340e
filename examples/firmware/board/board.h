// All that the application asks of its board. mps2.c is a Cortex-M3 board under QEMU, and host.c is this computer.
#pragma once

#include <stdbool.h>
#include <stddef.h>

const struct NpuBoard* board_npu(void);

void board_print(const char* text);
_Noreturn void board_exit(int status);

// A file stands in for a sensor. False unless it has all those bytes.
bool board_read(const char* path, size_t offset, void* data, size_t bytes);
