// Subsequence DTW with slopes from 1/2 to 2, in which each query frame counts once:
//
//   G(i, j) = d(i, j) + min(G(i+1, j+1), G(i+1, j+2), d(i+1, j) + G(i+2, j+1))
//
// It runs from the query's last frame to its first, which gives the best path from each start.
// No cell depends on its own row, so a row is plain vector code.
#pragma once

#include "matrix.h"

class SlopeDtw {
 public:
  Profile run(const Matrix& d) { return sweep<true>(d); }

  // The cost from each start, in half of the time. It is infinite where no path fits.
  const float* costs(const Matrix& d) { return sweep<false>(d).cost; }

 private:
  template <bool kWithEnds>
  Profile sweep(const Matrix& d) {
    const int frames = d.frames, width = round_up(frames, kLanes), size = width + kLanes;
    float* sum = sums_.resize(3 * size);
    float *sum1 = sum + size, *sum2 = sum1 + size;
    int32_t* end = ends_.resize(3 * size);
    int32_t *end1 = end + size, *end2 = end1 + size;
    const Vec infinity = splat(kInfinity);
    for (int j = 0; j < size; j += kLanes) {
      const IVec frame = lane_numbers() + j;
      store(sum + j, infinity);
      store(sum1 + j, frame < frames ? load(d.row(d.rows - 1) + j) : infinity);
      store(sum2 + j, frame <= frames ? Vec{} : infinity);
      if constexpr (kWithEnds) store(end1 + j, frame + 1), store(end2 + j, frame);
    }
    for (int i = d.rows - 2; i >= 0; --i) {
      const float *here = d.row(i), *next = d.row(i + 1), *ahead = d.row(std::max(i - 4, 0));
      for (int j = 0; j < width; j += kLanes) {
        __builtin_prefetch(ahead + j);
        const Vec diagonal = load(sum1 + j + 1), skip = load(sum1 + j + 2);
        const Vec stay = load(next + j) + load(sum2 + j + 1);
        const Vec advance = min(skip, diagonal);
        store(sum + j, load(here + j) + min(stay, advance));
        if constexpr (kWithEnds) {
          const IVec advance_end = skip < diagonal ? load(end1 + j + 2) : load(end1 + j + 1);
          store(end + j, stay < advance ? load(end2 + j + 1) : advance_end);
        }
      }
      sum2[width] = kInfinity;  // it may have been the zero that stands past the last row
      std::swap(sum, sum2), std::swap(sum1, sum2);
      std::swap(end, end2), std::swap(end1, end2);
    }
    for (int j = 0; j < width; j += kLanes) {
      store(sum1 + j, load(sum1 + j) / static_cast<float>(d.rows));
    }
    return {sum1, end1, frames - (d.rows + 1) / 2 + 1};
  }

  Buffer<float> sums_;
  Buffer<int32_t> ends_;
};
