// DTW of a whole query with a whole region: the least mean over all paths between the corners, by
// Dinkelbach's iteration as in window_dtw.h. The cells of an anti-diagonal do not depend on each
// other, so the matrix is stored by anti-diagonals.
#pragma once

#include "matrix.h"

class WholeDtw {
 public:
  float run(const Matrix& d) {
    stride_ = round_up(d.rows + 1, kLanes) + kLanes;
    const size_t size = index(0, d.rows + d.frames + 1);
    float* distances = distances_.resize(size);
    float* sums = sums_.resize(size);
    std::fill(distances, distances + size, kInfinity);
    std::fill(sums, sums + size, kInfinity);
    for (int j = 0; j < d.frames; ++j) {
      const float* column = d.data + d.position(j);
      for (int i = 0; i < d.rows; ++i) distances[index(i, j)] = column[i * d.stride];
    }
    sums[index(-1, -1)] = 0;

    float mean = 0;
    for (int i = 0; i < d.rows; ++i) {
      mean += distances[index(i, static_cast<int>(int64_t{i} * d.frames / d.rows))];
    }
    mean /= static_cast<float>(d.rows);
    for (bool first_round = true;; first_round = false) {
      sweep(d.rows, d.frames, mean);
      const float found = trace(d.rows, d.frames);
      if (!first_round && !is_better(found, mean)) return found;
      mean = found;
    }
  }

  // The last run's path, from its end to its start.
  const std::vector<Step>& path() const { return path_; }

 private:
  size_t index(int i, int j) const { return static_cast<size_t>(i + j + 2) * stride_ + kLanes + i; }

  void sweep(int rows, int frames, float mean) {
    const float* distances = distances_.data();
    float* sums = sums_.data();
    const int stride = stride_;
    for (int diagonal = 0; diagonal < rows + frames - 1; ++diagonal) {
      const int first = std::max(0, diagonal - frames + 1) / kLanes * kLanes;
      for (int i = first; i <= std::min(diagonal, rows - 1); i += kLanes) {
        const size_t at = index(i, diagonal - i);
        const Vec before = min(load(sums + at - stride), load(sums + at - 2 * stride - 1));
        store(sums + at, min(before, load(sums + at - stride - 1)) + (load(distances + at) - mean));
      }
    }
  }

  // Follows the least sums back from the last cell, and returns that path's mean distance.
  float trace(int rows, int frames) {
    const float *distances = distances_.data(), *sums = sums_.data();
    path_.clear();
    double total = 0;
    for (int i = rows - 1, j = frames - 1;;) {
      path_.push_back({i, j});
      total += distances[index(i, j)];
      if (i == 0 && j == 0) return static_cast<float>(total / static_cast<double>(path_.size()));
      const float both = sums[index(i - 1, j - 1)];
      const float up = sums[index(i - 1, j)], left = sums[index(i, j - 1)];
      const bool only_up = j == 0 || (i > 0 && up < both && up <= left);
      const bool only_left = !only_up && (i == 0 || left < both);
      i -= !only_left;
      j -= !only_up;
    }
  }

  int stride_ = 0;
  Buffer<float> distances_, sums_;
  std::vector<Step> path_;
};
