// One round of Dinkelbach's iteration (see window_dtw.h) in a vector of neighbouring windows.
#pragma once

#include "matrix.h"

class WindowSweep {
 public:
  // A path in each window. Its mean is infinite where none fits.
  struct Paths {
    Vec mean;
    IVec end;
  };

  void prepare(const Matrix& d, int band) {
    d_ = d;
    band_ = band;
    const int columns = d.rows + band;
    positions_.resize(columns);
    for (int j = 0; j < columns; ++j) positions_[j] = d.position(j);
    sums_.resize(columns * kLanes);
    lengths_.resize(columns * kLanes);
    float* means = means_.resize((2 * (band + kRows) + 1) * kLanes);
    std::fill_n(means, (2 * (band + kRows) + 1) * kLanes, -kInfinity);
  }

  // The mean along each window's diagonal, over the part that lies inside the recording.
  Vec diagonal_means(int window) const {
    Vec sum{};
    IVec count{};
    for (int i = 0; i < d_.rows; ++i) {
      const IVec inside = frames(window, i) < d_.frames;
      sum += inside ? load(d_.row(i) + positions_[i] + window) : Vec{};
      count -= inside;
    }
    return sum / max(to_float(count), splat(1.0f));
  }

  // The paths with the least sum of (d - mean).
  Paths run(int window, Vec mean) {
    float* sums = sums_.data();
    const int32_t* lengths = lengths_.data();
    std::fill_n(sums, (d_.rows + band_) * kLanes, kInfinity);
    for (int offset = -band_; offset <= band_; ++offset) store(mean_at(offset), mean);
    int i = 0;
    for (; i + kRows <= d_.rows; i += kRows) descend<kRows>(window, i);
    for (; i < d_.rows; ++i) descend<1>(window, i);

    Cell best{splat(kInfinity), splat(1)};
    IVec end{};
    for (int j = std::max(0, d_.rows - 1 - band_); j < d_.rows + band_; ++j) {
      const IVec frame = frames(window, j);
      const Vec sum = frame < d_.frames ? load(sums + j * kLanes) : splat(kInfinity);
      end = sum < best.sum ? frame + 1 : end;
      best = better({sum, load(lengths + j * kLanes)}, best);
    }
    return {mean + best.sum / to_float(best.length), end};
  }

 private:
  // Each cell waits for the one before it, so several rows are worked on together.
  static constexpr int kRows = kRegisters / 8;

  // The best path to the same cell of each window.
  struct Cell {
    Vec sum;
    IVec length;
  };

  static Cell better(Cell a, Cell b) {
    return {min(a.sum, b.sum), a.sum < b.sum ? a.length : b.length};
  }

  IVec frames(int window, int column) const { return (lane_numbers() + window) * d_.step + column; }

  // What a cell so far right of the diagonal subtracts. Outside the band, that bars it.
  float* mean_at(int offset) { return means_.data() + (band_ + kRows + offset) * kLanes; }

  // Takes the sums and lengths from the row above row i through kCount more.
  template <int kCount>
  void descend(int window, int i) {
    float* sums = sums_.data();
    int32_t* lengths = lengths_.data();
    const auto cell = [=](int j) {
      return Cell{load(sums + j * kLanes), load(lengths + j * kLanes)};
    };
    const int first = std::max(0, i - band_), last = i + kCount - 1 + band_;
    const int* positions = positions_.data();
    const float *row = d_.row(i) + window, *means = mean_at(first - i);
    const size_t stride = d_.stride;

    Cell left[kCount + 1];  // in the column before, from the row above on
    for (Cell& c : left) c = {splat(kInfinity), IVec{}};
    if (i == 0) left[0].sum = Vec{};
    if (first > 0) left[0] = cell(first - 1);
    for (int j = first; j <= last; ++j, means += kLanes) {
      const float* column = row + positions[j];
      Cell above = cell(j);
#pragma GCC unroll 4
      for (int r = 0; r < kCount; ++r) {
        const Cell before = better(left[r + 1], better(above, left[r]));
        left[r] = above;
        above = {before.sum + (load(column + r * stride) - load(means - r * kLanes)),
                 before.length + 1};
      }
      left[kCount] = above;
      store(sums + j * kLanes, above.sum);
      store(lengths + j * kLanes, above.length);
    }
  }

  Matrix d_{};
  int band_ = 0;
  std::vector<int> positions_;
  Buffer<float> sums_, means_;
  Buffer<int32_t> lengths_;
};
