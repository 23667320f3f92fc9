// Subsequence DTW with the steps of Wang's Eq. 5, but with no band:
//
//   G(i, j) = d(i, j) - mean + min(G(i+1, j), G(i+1, j+1), G(i, j+1))
//
// It allows every path of every window, so one pass bounds all the windows' sums from below.
#pragma once

#include "matrix.h"

class UnbandedDtw {
 public:
  // For each start, the least sum of (d - mean) along a path that uses the whole query.
  float* least_sums(const Matrix d, float mean) {
    const int width = round_up(d.frames, kVectors * kLanes);
    float* sums = sums_.resize(2 * width);
    float* means = sums + width;  // past the last frame, one that bars the cell
    for (int j = 0; j < width; j += kLanes) {
      store(sums + j, Vec{});
      store(means + j, lane_numbers() + j < d.frames ? splat(mean) : splat(-kInfinity));
    }
    for (int i = d.rows - 1; i >= 0; --i) {
      Vec below_right = splat(kInfinity), right = below_right;
      for (int first = width - kVectors * kLanes; first >= 0; first -= kVectors * kLanes) {
        Vec best[kVectors], run[kVectors];
#pragma GCC unroll 4
        for (int v = kVectors - 1; v >= 0; --v) {
          const int j = first + v * kLanes;
          const Vec below = load(sums + j);
          run[v] = load(d.row(i) + j) - load(means + j);
          best[v] = run[v] + min(below, shift<1>(below, below_right));
          below_right = below;
        }
        run_along_row(best, run);
#pragma GCC unroll 4
        for (int v = kVectors - 1; v >= 0; --v) {
          right = min(best[v], run[v] + right[0]);
          store(sums + first + v * kLanes, right);
        }
      }
    }
    return sums;
  }

 private:
  // Each round of `run_along_row` waits for the last, so several vectors are worked on together.
  static constexpr int kVectors = kRegisters / 8;

  // Lets paths run along the row, twice as far in each round, until they reach their vector's end.
  // `best` is the least sum with under kSteps such steps, and `run` is what kSteps of them cost.
  template <int kSteps = 1>
  [[gnu::always_inline]] static void run_along_row(Vec* best, Vec* run) {
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v) {
      best[v] = min(best[v], run[v] + shift<kSteps>(best[v], splat(kInfinity)));
      run[v] += shift<kSteps>(run[v], Vec{});
    }
    if constexpr (2 * kSteps < kLanes) run_along_row<2 * kSteps>(best, run);
  }

  Buffer<float> sums_;
};
