// Runs a task: fills its distances tile by tile, then aligns each query with each piece.
#pragma once

#include "byte_tile.h"
#include "linear_tile.h"
#include "log_tile.h"
#include "slope_dtw.h"
#include "whole_dtw.h"
#include "window_dtw.h"

class VectorWorker final : public Worker {
 public:
  explicit VectorWorker(const Terms& terms) {
    for (const LogTerm& term : terms.logs) logs_.emplace_back(term);
    for (const LinearTerm& term : terms.linears) linears_.emplace_back(term);
    for (const ByteTerm& term : terms.bytes) bytes_.emplace_back(term);
  }

  void search(const Task& task, const Options& options, std::vector<Hit>& hits) override {
    const int step = options.step;
    columns_.clear();
    for (const Piece& piece : task.pieces) {
      for (int phase = 0; phase < step; ++phase) {
        for (int frame = 0; frame < piece.frames; frame += step) {
          columns_.push_back(piece.first + std::min(frame + phase, piece.frames - 1));
        }
      }
    }
    const int64_t first_row = task.queries.front().begin;
    const int rows = static_cast<int>(task.queries.back().end - first_row);
    fill(first_row, rows, rows + options.band(rows));

    int query = task.first_query;
    for (const Span& span : task.queries) {
      Matrix d{distances_.data() + (span.begin - first_row) * stride_, stride_, span.length(), 0,
               step};
      for (const Piece& piece : task.pieces) {
        d.frames = piece.frames;
        align(d, query, piece, options, hits);
        d.data += d.windows() * step;
      }
      ++query;
    }
  }

  void distances(int rows, int columns, float* out) override {
    columns_.resize(columns);
    std::iota(columns_.begin(), columns_.end(), 0);
    fill(0, rows, 0);
    for (size_t i = 0; i < static_cast<size_t>(rows); ++i) {
      std::copy_n(distances_.data() + i * stride_, columns, out + i * columns);
    }
  }

 private:
  // Computes the distances to `columns_`. The aligners may read `overrun` values past the last.
  void fill(int64_t first_row, int rows, int overrun) {
    const int used = static_cast<int>(columns_.size()), columns = round_up(used, LogTile::kColumns);
    columns_.resize(columns, int64_t{columns_.back()});
    stride_ = row_stride(columns);
    float* data = distances_.resize((rows + 2 * kSpareRows) * stride_ + overrun + 8 * kLanes);
    bool add = false;
    const auto compute = [&](auto& tiles) {
      for (auto& tile : tiles) {
        for (int c = 0; c < used; c += tile.kColumns) {
          tile.load_frames(&columns_[c]);
          tile.compute({data + c, stride_, first_row, rows, add});
        }
        add = true;
      }
    };
    compute(logs_);
    compute(linears_);
    compute(bytes_);
  }

  void align(const Matrix& d, int query, const Piece& piece, const Options& options,
             std::vector<Hit>& hits) {
    Profile profile{};
    if (options.dtw == Dtw::kSlope) profile = slope_.run(d);
    if (options.dtw == Dtw::kWindow) profile = window_.run(d, options.band(d.rows), !options.peaks);
    // A recording too short for any allowed path is still compared, as a whole.
    if (profile.starts <= 0) {
      hits.push_back({query, piece.span, 0, d.frames, whole_.run(d)});
      return;
    }
    const float* cost = profile.cost;
    const auto hit = [&](int s) {
      return Hit{query, piece.span, piece.offset + s * d.step, piece.offset + profile.end[s],
                 cost[s]};
    };
    if (!options.peaks) {
      // Starts that the piece does not own have true paths too, if not their best.
      hits.push_back(hit(place_of_least(cost, profile.starts)));
      return;
    }
    const int own_end = std::min(profile.starts, (piece.own_end + d.step - 1) / d.step);
    peaks_.resize(own_end + 1);
    int count = 0;
    for (int s = piece.own_begin / d.step; s < own_end; ++s) {
      peaks_[count] = s;
      count +=
          (s == 0 || cost[s] < cost[s - 1]) & (s + 1 == profile.starts || cost[s] <= cost[s + 1]);
    }
    for (int k = 0; k < count; ++k) hits.push_back(hit(peaks_[k]));
  }

  std::deque<LogTile> logs_;
  std::deque<LinearTile> linears_;
  std::deque<ByteTile> bytes_;
  std::vector<int64_t> columns_;  // the archive frame of each column
  std::vector<int> peaks_;
  Buffer<float> distances_;
  size_t stride_ = 0;
  SlopeDtw slope_;
  WindowDtw window_;
  WholeDtw whole_;
};
