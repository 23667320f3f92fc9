// Distances that are linear in some function of the archive's frame: cosine, KL and penalties.
#pragma once

#include "destination.h"
#include "transpose.h"

class LinearTile {
 public:
  static constexpr int kColumns = kTileVectors * kLanes;

  explicit LinearTile(const LinearTerm& term) : term_(term) {
    raw_.resize(term.stream->archive.dimensions * kColumns);
    tile_.resize(term.depth * kColumns);
  }

  void load_frames(const int64_t* columns) {
    const Frames& archive = term_.stream->archive;
    float* raw = raw_.data();
    if (archive.values && !archive.indices) {
      for (int c = 0; c < kColumns; c += kLanes) {
        transpose(archive.values, archive.width, columns + c,
                  [=](int k, IVec values) { store(raw + k * kColumns + c, (Vec)values); });
      }
    } else {
      if (archive.indices) std::fill_n(raw, archive.dimensions * kColumns, 0.0f);
      for (int c = 0; c < kColumns; ++c) {
        archive.each(columns[c], [=](int k, float value) { raw[k * kColumns + c] = value; });
      }
    }
    for (int v = 0; v < kTileVectors; ++v) {
      transform(raw_.data() + v * kLanes, tile_.data() + v * kLanes);
    }
  }

  void compute(const Destination out) {
    const float* tile = tile_.data();
    const int depth = term_.depth;
    for (int row = 0; row < out.rows; row += kRowsAtOnce) {
      const float* query = &term_.matrix[(out.first_row + row) * depth];
      Vec dot[kRowsAtOnce][kTileVectors];
      each_in_block(
          [&](int r, int v) { dot[r][v] = splat(term_.offset[out.first_row + row + r]); });
      for (int k = 0; k < depth; ++k) {
        each_in_block([&](int r, int v) {
          dot[r][v] += query[r * depth + k] * load(tile + k * kColumns + v * kLanes);
        });
      }
      each_in_block([&](int r, int v) { out.put(row + r, v, dot[r][v]); });
    }
  }

 private:
  // The archive's side of the distance, as terms.cpp describes it, for one vector of frames.
  void transform(const float* raw, float* tile) const {
    const Stream& stream = *term_.stream;
    const int size = stream.archive.dimensions * kColumns;
    if (stream.distance == Distance::kPenalty) {
      for (int k = 0; k < size; k += kColumns) store(tile + k, load(raw + k));
      return;
    }
    Vec sum{};
    if (stream.distance == Distance::kCosine) {
      for (int k = 0; k < size; k += kColumns) sum += load(raw + k) * load(raw + k);
      const Vec scale = inverse_norm(sum);
      for (int k = 0; k < size; k += kColumns) store(tile + k, load(raw + k) * scale);
      return;
    }
    for (int k = 0; k < size; k += kColumns) {
      store(tile + k, log(max(load(raw + k), splat(stream.floor))));
    }
    if (stream.distance != Distance::kSymmetricKl) return;
    for (int k = 0; k < size; k += kColumns) {
      store(tile + size + k, load(raw + k));
      sum += load(raw + k) * load(tile + k);
    }
    store(tile + 2 * size, sum);
  }

  const LinearTerm& term_;
  Buffer<float> raw_, tile_;
};
