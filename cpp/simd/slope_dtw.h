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
  // Rows that are climbed together, so that their paths stay in registers.
  static constexpr int kRows = kRegisters / 8;

  // A path from each of a vector of cells.
  struct Paths {
    Vec sum;
    IVec end;
  };

  // A path from each cell of a row.
  template <bool kWithEnds>
  struct Row {
    float* sums;
    int32_t* ends;

    Paths get(int j) const { return {load(sums + j), kWithEnds ? load(ends + j) : IVec{}}; }
    void set(int j, Paths paths) const {
      store(sums + j, paths.sum);
      if (kWithEnds) store(ends + j, paths.end);
    }
  };

  static Paths better(Paths a, Paths b) {
    return {min(a.sum, b.sum), a.sum < b.sum ? a.end : b.end};
  }
  static Paths plus(Paths paths, Vec distance) { return {paths.sum + distance, paths.end}; }
  template <int kBy>
  static Paths later(Paths paths, Paths next) {
    return {shift<kBy>(paths.sum, next.sum), shift<kBy>(paths.end, next.end)};
  }

  template <bool kWithEnds>
  Profile sweep(const Matrix& d) {
    const int width = round_up(d.frames, kLanes);
    const Row<kWithEnds> best{sums_.resize(2 * width), ends_.resize(2 * width)};
    const Row<kWithEnds> stays{best.sums + width, best.ends + width};
    for (int j = 0; j < width; j += kLanes) {
      const IVec frame = lane_numbers() + j;
      const Paths last{frame < d.frames ? load(d.row(d.rows - 1) + j) : splat(kInfinity),
                       frame + 1};
      best.set(j, last);
      stays.set(j, last);
    }
    int i = d.rows - 2;
    for (; i + 1 >= kRows; i -= kRows) climb<kRows>(d, i, best, stays);
    for (; i >= 0; --i) climb<1>(d, i, best, stays);
    for (int j = 0; j < width; j += kLanes) {
      store(best.sums + j, load(best.sums + j) / static_cast<float>(d.rows));
    }
    return {best.sums, best.ends, d.frames - (d.rows + 1) / 2 + 1};
  }

  // Extends the paths through kCount rows, from row i up. `best` holds G of the row below, and
  // `stays` the recurrence's last term.
  template <int kCount, bool kWithEnds>
  static void climb(const Matrix d, int i, Row<kWithEnds> best, Row<kWithEnds> stays) {
    Paths right[kCount];  // below each row, the vector after this one
    for (Paths& paths : right) paths = {splat(kInfinity), IVec{}};
    for (int j = round_up(d.frames, kLanes) - kLanes; j >= 0; j -= kLanes) {
      Paths below = best.get(j), stay = stays.get(j);
#pragma GCC unroll 4
      for (int r = 0; r < kCount; ++r) {
        __builtin_prefetch(d.row(std::max(i - r - 4, 0)) + j);
        const Vec here = load(d.row(i - r) + j);
        const Paths diagonal = later<1>(below, right[r]), skip = later<2>(below, right[r]);
        right[r] = below;
        below = plus(better(stay, better(skip, diagonal)), here);
        stay = plus(diagonal, here);
      }
      best.set(j, below);
      stays.set(j, stay);
    }
  }

  Buffer<float> sums_;
  Buffer<int32_t> ends_;
};
