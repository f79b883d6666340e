// Arm's MPS2 board with the AN385 Cortex-M3, as QEMU has it. Its NPU is npu-emu, whose registers are in the RAM that
// the two share, so there is no interrupt and the driver polls. Files and the console are the host's, by semihosting.
#include <stdint.h>

#include "board.h"
#include "npu_driver.h"

// mps2.ld places these.
extern volatile uint32_t npu_registers[];
extern uint32_t bss_start[], bss_end[], stack_top[];

// A counter that goes up each time the 25 MHz clock has ticked `PRESCALE` + 1 times.
#define COUNTER (*(volatile uint32_t*)0x40028018)
#define PRESCALE (*(volatile uint32_t*)0x4002801c)

static void barrier(void) { __asm__ volatile("dmb" ::: "memory"); }

static uint32_t read_register(void* context, uint32_t offset) {
  (void)context;
  const uint32_t value = npu_registers[offset / 4];
  barrier();
  return value;
}

static void write_register(void* context, uint32_t offset, uint32_t value) {
  (void)context;
  barrier();
  npu_registers[offset / 4] = value;
  barrier();
}

static uint32_t microseconds(void* context) {
  (void)context;
  return COUNTER;
}

const struct NpuBoard* board_npu(void) {
  static const struct NpuBoard kBoard = {
      .read_register = read_register, .write_register = write_register, .microseconds = microseconds};
  return &kBoard;
}

enum HostCall { kOpen = 0x01, kClose = 0x02, kPrint = 0x04, kRead = 0x06, kSeek = 0x0a, kExit = 0x20 };
enum { kReadBinary = 1, kApplicationExit = 0x20026 };

static int call_host(enum HostCall call, const void* arguments) {
  register int result __asm__("r0") = call;
  register const void* block __asm__("r1") = arguments;
  __asm__ volatile("bkpt 0xab" : "+r"(result) : "r"(block) : "memory");
  return result;
}

void board_print(const char* text) { call_host(kPrint, text); }

void board_exit(int status) {
  for (;;) call_host(kExit, (int[]){kApplicationExit, status});
}

bool board_read(const char* path, size_t offset, void* data, size_t bytes) {
  size_t length = 0;
  while (path[length] != 0) ++length;
  const int file = call_host(kOpen, (uintptr_t[]){(uintptr_t)path, kReadBinary, length});
  if (file < 0) return false;
  const bool is_read = call_host(kSeek, (uintptr_t[]){file, offset}) == 0 &&
                       call_host(kRead, (uintptr_t[]){file, (uintptr_t)data, bytes}) == 0;
  call_host(kClose, &file);
  return is_read;
}

int main(void);

void reset(void) {
  for (volatile uint32_t* word = bss_start; word < bss_end; ++word) *word = 0;
  PRESCALE = 24;
  board_exit(main());
}

static void crash(void) {
  board_print("the CPU faulted\n");
  board_exit(1);
}

__attribute__((section(".vectors"), used)) static const struct {
  uint32_t* stack;
  void (*handlers[3])(void);
} kVectors = {stack_top, {reset, crash, crash}};
