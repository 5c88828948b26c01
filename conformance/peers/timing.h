// What both peers share: time `read` on each file, and print its best nanoseconds and its kernels.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <string>

template <class Read> int time_files(int count, char **paths, Read read) {
  using Clock = std::chrono::steady_clock;
  for (int i = 1; i < count; i++) {
    std::ifstream file(paths[i], std::ios::binary);
    const std::string bytes(std::istreambuf_iterator<char>(file), {});
    auto best = Clock::duration::max();
    size_t kernels = 0;
    const auto deadline = Clock::now() + std::chrono::milliseconds(400 / (count - 1));
    for (int round = 0; round < 3 || Clock::now() < deadline; round++) {
      const auto start = Clock::now();
      kernels = read(bytes);
      best = std::min(best, Clock::now() - start);
    }
    std::printf("%lld %zu\n", static_cast<long long>(std::chrono::nanoseconds(best).count()), kernels);
  }
  return 0;
}
