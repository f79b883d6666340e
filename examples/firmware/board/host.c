// The host as a board: its NPU is the emulator, as a library.
#include <stdio.h>
#include <stdlib.h>

#include "board.h"
#include "npu_emulated_board.h"

static struct NpuBoard* board;

const struct NpuBoard* board_npu(void) {
  if (board == NULL) board = npu_emulated_board_create(NULL);
  return board;
}

void board_print(const char* text) { fputs(text, stdout); }

void board_exit(int status) {
  if (board != NULL) fputs(npu_emulated_board_message(board), stderr);
  exit(status);
}

bool board_read(const char* path, size_t offset, void* data, size_t bytes) {
  FILE* file = fopen(path, "rb");
  if (file == NULL) return false;
  const bool is_read = fseek(file, (long)offset, SEEK_SET) == 0 && fread(data, 1, bytes, file) == bytes;
  fclose(file);
  return is_read;
}
