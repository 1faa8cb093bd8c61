// A board around the self-test's top level, run as: bench CYCLES_A_BIT
//
// It prints the LED that lights on stderr. From then on, stdin and stdout are the other end of the UART.

#include <poll.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <deque>

#include "Vtop.h"
#include "verilated.h"

constexpr long MOST_TEST_CYCLES = 20'000'000;
constexpr long IDLE_CYCLES = 20'000;  // of a silent line, after which the simulation waits for input

int main(int, char** arguments) {
  const double period = std::atof(arguments[1]);
  Verilated::randReset(2);
  Vtop top;
  long now = 0;
  const auto cycle = [&] {
    for (int level : {0, 1}) {
      top.oscillator = level;
      top.eval();
    }
    now++;
  };

  top.uart_rx = 1;
  while (now < 8 || !(top.pass_led || top.fail_led || now == MOST_TEST_CYCLES)) cycle();
  std::fprintf(stderr, "%s%s\n", top.pass_led ? "pass" : "", top.fail_led ? "fail" : "");

  std::deque<bool> levels;  // to send
  double next_edge = 0, next_sample = 0;
  long active = now;
  int position = -1, heard = 0;  // of the byte that is coming in: 0 is its start bit
  for (;; cycle()) {
    if (levels.empty() && position < 0 && now % 64 == 0) {
      pollfd input{0, POLLIN, 0};
      if (poll(&input, 1, now - active > IDLE_CYCLES ? -1 : 0) > 0) {
        unsigned char bytes[4096];
        const long count = read(0, bytes, sizeof bytes);
        if (count <= 0) return 0;
        for (long i = 0; i < count; i++)
          for (int bit = 0; bit < 10; bit++) levels.push_back((bytes[i] << 1 | 0x200) >> bit & 1);
        next_edge = std::fmax(next_edge, now);
      }
    }
    if (!levels.empty() && now >= next_edge) {
      top.uart_rx = levels.front();
      levels.pop_front();
      next_edge += period;
      active = now;
    }

    if (position < 0 && !top.uart_tx) position = heard = 0, next_sample = now + period / 2;
    if (position >= 0 && now >= next_sample) {
      heard |= top.uart_tx << position++;
      next_sample += period;
      active = now;
      if (position == 10) {
        const unsigned char byte = heard >> 1;
        if (!(heard & 0x200) || write(1, &byte, 1) != 1) return 1;
        position = -1;
      }
    }
  }
}
