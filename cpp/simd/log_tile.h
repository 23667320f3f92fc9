// Eq. 3 for peaked posteriors: only the queries' non-zero values are multiplied.
#pragma once

#include "destination.h"
#include "transpose.h"

class LogTile {
  // Loops over a frame's few values end unpredictably, and a wide tile spreads that cost.
  static constexpr int kVectors = 8;

 public:
  static constexpr int kColumns = kVectors * kLanes;

  explicit LogTile(const LogTerm& term) : term_(term) {
    for (const Stream* stream : term.streams) floors_.push_back(stream->floor);
    tile_.resize((term.slots + 1) * kStride);
    rows_.resize(term.slots);
  }

  // The tile has a row for each dimension that both the queries and these frames use. All other
  // dimensions share row 0, of zeros, which keeps the tile small enough to stay in cache.
  void load_frames(const int64_t* columns) {
    float* tile = tile_.data();
    std::fill(rows_.begin(), rows_.end(), 0);
    int32_t last = 0;
    for (size_t s = 0; s < floors_.size(); ++s) {
      const Frames archive = term_.streams[s]->archive;
      const int32_t* slots = term_.slot_of[s].data();
      int32_t* rows = rows_.data();
      const bool dense = !archive.indices && archive.values;
      const int32_t before = last;
      // Unused dimensions go to slot 0, whose row nothing reads.
      const auto give_row = [&](int k, float) {
        int32_t& row = rows[slots[k]];
        const bool fresh = row == 0;
        last += fresh * kStride;
        row += fresh * last;
      };
      for (int c = 0; c < (dense ? 1 : kColumns); ++c) archive.each(columns[c], give_row);
      if (dense) {
        for (int c = 0; c < kColumns; c += kLanes) {
          transpose(archive.values, archive.width, columns + c,
                    [=](int k, IVec values) { store(tile + rows[slots[k]] + c, (Vec)values); });
        }
        continue;
      }
      std::fill(tile + before + kStride, tile + last + kStride, 0.0f);
      for (int c = 0; c < kColumns; ++c) {
        archive.each(columns[c], [=](int k, float value) { tile[rows[slots[k]] + c] = value; });
      }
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
          const float* lanes = tile + rows[entry->slot];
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

  const LogTerm& term_;
  Buffer<float> tile_;
  std::vector<int32_t> rows_;  // where each slot's row begins in the tile
  std::vector<float> floors_;
};
