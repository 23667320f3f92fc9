// Eq. 3 for peaked posteriors: only the queries' non-zero values are multiplied.
#pragma once

#include "destination.h"
#include "transpose.h"

class LogTile {
  // Loops over a frame's few values end unpredictably, and a wide tile spreads that cost.
  static constexpr int kVectors = 8;

 public:
  static constexpr int kColumns = kVectors * kLanes;

  explicit LogTile(const LogTerm& term)
      : term_(term), used_(static_cast<int>(std::count(term.used.begin(), term.used.end(), true))) {
    for (const Stream* stream : term.streams) floors_.push_back(stream->floor);
    tile_.resize(kFirstRow + used_ * kStride);
    for (const bool used : term.used) no_rows_.push_back(used ? kZeroRow : kUnreadRow);
  }

  void load_frames(const int64_t* columns) {
    float* tile = tile_.data();
    rows_ = no_rows_;
    int32_t* rows = rows_.data();
    int32_t end = kFirstRow;
    for (const Stream* stream : term_.streams) {
      const Frames archive = stream->archive;
      const int32_t begin = end;
      end = give_rows(archive, columns, rows, begin);
      if (archive.values && !archive.indices) {
        for (int c = 0; c < kColumns; c += kLanes) {
          transpose(archive.values, archive.width, columns + c,
                    [=](int k, IVec values) { store(tile + rows[k] + c, (Vec)values); });
        }
      } else {
        std::fill(tile + begin, tile + end, 0.0f);
        for (int c = 0; c < kColumns; ++c) {
          archive.each(columns[c], [=](int k, float value) { tile[rows[k] + c] = value; });
        }
      }
      rows += archive.dimensions;
    }
  }

  void compute(const Destination out) {
    const float* tile = tile_.data();
    const int32_t* rows = rows_.data();
    const float weight = term_.streams[0]->weight;
    const int64_t* bound = &term_.bounds[out.first_row * floors_.size()];
    const LogTerm::Entry* entries = term_.entries.data();
    const LogTerm::Entry* entry = entries + *bound;
    for (int row = 0; row < out.rows; ++row) {
      Vec product[kVectors];
      for (Vec& p : product) p = splat(1.0f);
      for (const float floor : floors_) {
        Vec dot[kVectors] = {};
        for (const LogTerm::Entry* end = entries + *++bound; entry != end; ++entry) {
          const float* lanes = tile + rows[entry->dimension];
          for (int v = 0; v < kVectors; ++v) dot[v] += entry->value * load(lanes + v * kLanes);
        }
        for (int v = 0; v < kVectors; ++v) product[v] *= max(dot[v], splat(floor));
      }
      for (int v = 0; v < kVectors; ++v) out.put(row, v, -weight * log(product[v]));
    }
  }

 private:
  // A spare cache line keeps a column's values from all falling into a few of the cache's sets.
  static constexpr int kStride = kColumns + 16;

  // Where rows begin in the tile. Dimensions that no query uses all go to one that is never read.
  static constexpr int32_t kZeroRow = 0, kUnreadRow = kStride, kFirstRow = 2 * kStride;
  static constexpr int kFewRows = 512;

  // Gives rows from `end` on to one stream's dimensions that the queries use, and returns their
  // end. Many queries use nearly all. It then pays to leave out those in which the frames have
  // nothing, which keeps the tile in cache.
  int32_t give_rows(const Frames archive, const int64_t* columns, int32_t* rows,
                    int32_t end) const {
    const auto give_row = [&](int k, float = 0) {
      const bool fresh = rows[k] == kZeroRow;
      rows[k] += fresh * end;
      end += fresh * kStride;
    };
    if (archive.indices && used_ > kFewRows) {
      for (int c = 0; c < kColumns; ++c) archive.each(columns[c], give_row);
    } else {
      for (int k = 0; k < archive.dimensions; ++k) give_row(k);
    }
    return end;
  }

  const LogTerm& term_;
  int used_;  // dimensions in which some query has a value
  Buffer<float> tile_;
  std::vector<int32_t> rows_;     // where each dimension's row begins in the tile
  std::vector<int32_t> no_rows_;  // the same before any has been given one
  std::vector<float> floors_;
};
