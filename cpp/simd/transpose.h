#pragma once

#include "vector.h"

// Swaps the odd runs of kRun lanes in `a` with the even runs in `b`.
template <int kRun, int... kLane>
inline void swap_runs(IVec& a, IVec& b, std::integer_sequence<int, kLane...>) {
  const IVec evens = shuffle<(kLane & kRun ? kLanes + kLane - kRun : kLane)...>(a, b);
  b = shuffle<(kLane & kRun ? kLanes + kLane : kLane + kRun)...>(a, b);
  a = evens;
}

// Transposes a square of words: swaps its two off-diagonal quarters, then those of each quarter.
template <int kRun = kLanes / 2>
[[gnu::always_inline]] inline void transpose_square(IVec* square) {
#pragma GCC unroll 16
  for (int i = 0; i < kLanes; ++i) {
    if (!(i & kRun)) swap_runs<kRun>(square[i], square[i + kRun], kEachLane);
  }
  if constexpr (kRun > 1) transpose_square<kRun / 2>(square);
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
    const int first = std::min(done, width - kLanes);  // the last square overlaps the one before
    IVec square[kLanes];
#pragma GCC unroll 16
    for (int lane = 0; lane < kLanes; ++lane) {
      IVec words;
      std::memcpy(&words, word(lane, first), sizeof words);
      square[lane] = words;
      // The frames that follow in the archive are nearly always the next ones wanted.
      __builtin_prefetch(word(lane, first) + 4 * kLanes * width);
    }
    transpose_square(square);
#pragma GCC unroll 16
    for (int k = 0; k < kLanes; ++k) put(first + k, square[k]);
  }
}
