// Runs a task of the coarse pass: the distances to a run of cells, and then each cell's best path.
#pragma once

#include "byte_tile.h"
#include "slope_dtw.h"

class VectorScanner final : public Scanner {
 public:
  VectorScanner(const ByteTerm& term, const Cells& cells) : tile_(term), cells_(cells) {}

  void scan(std::span<const Span> queries, Span own, float* costs) override {
    const int64_t first_row = queries.front().begin, first = own.begin * kCellFrames;
    const int rows = static_cast<int>(queries.back().end - first_row);
    const int64_t reach = own.end * kCellFrames + 2 * longest(queries);
    const int frames = static_cast<int>(std::min(reach, cells_.count * kCellFrames) - first);
    const size_t stride = row_stride(round_up(frames, ByteTile::kColumns));
    float* distances = distances_.resize((rows + 2 * kSpareRows) * stride);
    for (int c = 0; c < frames; c += ByteTile::kColumns) {
      tile_.load_cells(cells_, first + c);
      tile_.compute({distances + c, stride, first_row, rows, false});
    }
    for (const Span& query : queries) {
      const Matrix d{distances + (query.begin - first_row) * stride, stride, query.length(),
                     frames};
      const float* by_start = dtw_.costs(d);
      for (int64_t cell = own.begin; cell < own.end; ++cell, by_start += kCellFrames) {
        Vec low = load(by_start);
        for (int j = kLanes; j < kCellFrames; j += kLanes) low = min(low, load(by_start + j));
        costs[cell] = least(low);
      }
      costs += cells_.count;
    }
  }

 private:
  ByteTile tile_;
  Cells cells_;
  Buffer<float> distances_;
  SlopeDtw dtw_;
};
