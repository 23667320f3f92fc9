#pragma once

#include "vector.h"

// Lanes of `a` and `b` in turn, from lane kFrom of each.
template <int kFrom, int... kLane>
inline IVec interleave(IVec a, IVec b, std::integer_sequence<int, kLane...>) {
  return shuffle<(kFrom + kLane / 2 + kLane % 2 * kLanes)...>(a, b);
}

// For kLanes frames of `width` 32-bit words, calls put(k, each frame's word k) for each k.
template <class Put>
inline void transpose(const void* frames, int width, const int64_t* chosen, Put put) {
  const auto word = [=](int lane, int k) {
    return static_cast<const char*>(frames) + 4 * (chosen[lane] * width + k);
  };
  if (width < kLanes) {
    for (int k = 0; k < width; ++k) {
      int32_t words[kLanes];
      for (int lane = 0; lane < kLanes; ++lane) std::memcpy(words + lane, word(lane, k), 4);
      put(k, load(words));
    }
    return;
  }
  for (int done = 0; done < width; done += kLanes) {
    const int first = std::min(done, width - kLanes);  // the last block overlaps the one before
    IVec block[kLanes], next[kLanes];
#pragma GCC unroll 16
    for (int lane = 0; lane < kLanes; ++lane) {
      std::memcpy(block + lane, word(lane, first), sizeof(IVec));
      // The frames that follow in the archive are nearly always the next ones wanted.
      __builtin_prefetch(word(lane, first) + 4 * kLanes * width);
    }
#pragma GCC unroll 4
    for (int round = 1; round < kLanes; round *= 2) {
#pragma GCC unroll 8
      for (int i = 0; i < kLanes / 2; ++i) {
        next[2 * i] = interleave<0>(block[i], block[i + kLanes / 2], kEachLane);
        next[2 * i + 1] = interleave<kLanes / 2>(block[i], block[i + kLanes / 2], kEachLane);
      }
#pragma GCC unroll 16
      for (int i = 0; i < kLanes; ++i) block[i] = next[i];
    }
#pragma GCC unroll 16
    for (int k = 0; k < kLanes; ++k) put(first + k, block[k]);
  }
}
