// Wang's Eq. 5, and segmental DTW: for each window, the least mean distance over the paths that
// start in its corner, keep within a band, and use the whole query. Each lane is one window.
//
// Dynamic programming minimises sums, not means. Dinkelbach's iteration closes the gap exactly:
// a path has a mean under m just when its sum of (d - m) is negative, so minimise that sum, take
// the path's mean as the next m, and repeat until nothing is negative.
#pragma once

#include "matrix.h"

class WindowDtw {
 public:
  // Solves every window or, given `best_only`, enough of them that the least cost is right.
  Profile run(const Matrix& d, int band, bool best_only) {
    d_ = d;
    band_ = band;
    const int shortest = std::max(1, d.rows - band);
    const int starts = d.frames < shortest ? 0 : (d.frames - shortest) / d.step + 1;
    const int size = round_up(starts, kScreenVectors * kLanes);
    float* cost = costs_.resize(size);
    int32_t* end = ends_.resize(size);
    if (starts == 0) return {cost, end, 0};
    sums_.resize((2 * band + 2) * kScreenVectors * kLanes);
    lengths_.resize((2 * band + 2) * kLanes);
    positions_.resize(d.rows + band);
    for (int j = 0; j < d.rows + band; ++j) positions_[j] = d.position(j);

    for (int w = 0; w < starts; w += kLanes) store(cost + w, diagonal_mean(w));
    if (!best_only) {
      for (int w = 0; w < starts; w += kLanes) solve(w, load(cost + w), false);
      return {cost, end, starts};
    }
    // A good first mean lets the cheap screening pass rule out nearly all other windows.
    const int fitting = std::max(1, starts - band / d.step);
    const int guess = static_cast<int>(std::min_element(cost, cost + fitting) - cost);
    const int first = std::max(0, std::min(guess - kLanes / 2, starts - kLanes));
    const Vec guessed = splat(cost[guess]);
    std::fill(cost, cost + size, kInfinity);
    float best = solve(first, guessed, true);
    for (int w = 0; w < starts; w += kScreenVectors * kLanes) {
      Vec sums[kScreenVectors];
      screen(w, best, sums);
      for (int v = 0; v < kScreenVectors; ++v) {
        if (least(sums[v]) >= -tolerance(best) * static_cast<float>(d.rows)) continue;
        best = std::min(best, solve(w + v * kLanes, splat(best), true));
      }
    }
    return {cost, end, starts};
  }

 private:
  static constexpr int kScreenVectors = 4;  // independent chains, to hide the latency along a row

  // The mean along each window's diagonal, over the part that the shortest path needs.
  Vec diagonal_mean(int window) const {
    Vec sum{};
    IVec count{};
    for (int i = 0; i < d_.rows; ++i) {
      const IVec inside = last_frame(window, i) < d_.frames;
      sum += inside ? load(d_.row(i) + positions_[i] + window) : Vec{};
      count -= inside;
    }
    return sum / max(to_float(count), splat(1.0f));
  }

  IVec last_frame(int window, int column) const {
    return (lane_numbers() + window) * d_.step + column;
  }

  // Row i of a window has cells k = j - i + band, from `first_cell` to 2 * band.
  int first_cell(int i) const { return std::max(0, band_ - i); }

  // The least sum of (d - mean) in each of kScreenVectors * kLanes windows.
  void screen(int window, float mean, Vec* least_sums) {
    constexpr int kWidth = kScreenVectors * kLanes;
    const int cells = 2 * band_ + 1;
    float* sums = sums_.data();
    std::fill(sums, sums + (cells + 1) * kWidth, kInfinity);
    std::fill_n(sums + band_ * kWidth, kWidth, 0.0f);
    for (int i = 0; i < d_.rows; ++i) {
      const float* row = d_.row(i) + window;
      const int first = first_cell(i);
      const int* position = &positions_[i + first - band_];
      Vec left[kScreenVectors], diagonal[kScreenVectors];
      for (int v = 0; v < kScreenVectors; ++v) {
        left[v] = splat(kInfinity);
        diagonal[v] = load(sums + first * kWidth + v * kLanes);
      }
      for (float *at = sums + first * kWidth, *end = sums + cells * kWidth; at != end;
           at += kWidth) {
        const float* distances = row + *position++;
#pragma GCC unroll 4
        for (int v = 0; v < kScreenVectors; ++v) {
          const Vec above = load(at + kWidth + v * kLanes);
          left[v] = min(left[v], min(above, diagonal[v])) + (load(distances + v * kLanes) - mean);
          store(at + v * kLanes, left[v]);
          diagonal[v] = above;
        }
      }
    }
    for (int v = 0; v < kScreenVectors; ++v) {
      least_sums[v] = best_ending(window + v * kLanes, sums + v * kLanes, kWidth).sum;
    }
  }

  struct Ending {
    Vec sum;
    IVec cell;
  };

  // The least of the last row's sums, among the cells that lie inside the recording.
  Ending best_ending(int window, const float* sums, int stride) const {
    Ending best{splat(kInfinity), splat(band_)};
    for (int k = first_cell(d_.rows - 1); k <= 2 * band_; ++k) {
      const IVec inside = last_frame(window, d_.rows - 1 + k - band_) < d_.frames;
      const Vec sum = inside ? load(sums + k * stride) : splat(kInfinity);
      best.cell = sum < best.sum ? splat(k) : best.cell;
      best.sum = min(sum, best.sum);
    }
    return best;
  }

  // One round of Dinkelbach's iteration: leaves the last row's sums and path lengths.
  void sweep(int window, Vec mean) {
    const int cells = 2 * band_ + 1;
    float* sums = sums_.data();
    int32_t* lengths = lengths_.data();
    std::fill(sums, sums + (cells + 1) * kLanes, kInfinity);
    store(sums + band_ * kLanes, Vec{});
    store(lengths + band_ * kLanes, IVec{});
    for (int i = 0; i < d_.rows; ++i) {
      const float* row = d_.row(i) + window;
      const int first = first_cell(i);
      const int* position = &positions_[i + first - band_];
      Vec left = splat(kInfinity), diagonal = load(sums + first * kLanes);
      IVec left_length{}, diagonal_length = load(lengths + first * kLanes);
      for (int k = first * kLanes; k < cells * kLanes; k += kLanes) {
        const Vec above = load(sums + k + kLanes);
        const IVec above_length = load(lengths + k + kLanes);
        const Vec earlier = min(above, diagonal);
        const IVec earlier_length = above < diagonal ? above_length : diagonal_length;
        left_length = (left < earlier ? left_length : earlier_length) + 1;
        left = min(left, earlier) + (load(row + *position++) - mean);
        store(sums + k, left);
        store(lengths + k, left_length);
        diagonal = above, diagonal_length = above_length;
      }
    }
  }

  // Records the least means of one vector of windows, and returns the least of those. With
  // `shared`, all lanes chase the best of them and only that one is exact.
  float solve(int window, Vec mean, bool shared) {
    for (bool first_round = true;; first_round = false) {
      sweep(window, mean);
      const Ending ending = best_ending(window, sums_.data(), kLanes);
      IVec length{};
      for (int lane = 0; lane < kLanes; ++lane) {
        length[lane] = std::max(1, lengths_.data()[ending.cell[lane] * kLanes + lane]);
      }
      const Vec found = mean + ending.sum / to_float(length);
      store(costs_.data() + window, found);
      store(ends_.data() + window, last_frame(window, d_.rows - band_) + ending.cell);
      // The first mean is a guess, which may be too low. Each later one is a path's, and falls.
      bool settled = true;
      for (int lane = 0; lane < kLanes; ++lane) {
        const float next = shared ? least(found) : found[lane];
        const float fall = mean[lane] - next;
        if (next == kInfinity || !((first_round ? std::abs(fall) : fall) > tolerance(next)))
          continue;
        mean[lane] = next;
        settled = false;
      }
      if (settled) return least(found);
    }
  }

  Matrix d_{};
  int band_ = 0;
  std::vector<int> positions_;
  Buffer<float> costs_, sums_;
  Buffer<int32_t> ends_, lengths_;
};
