// Distances from many query frames to one tile of archive frames. The tile is transposed, so that
// each lane is an archive frame and each query value costs one multiply-add a vector.
#pragma once

#include "vector.h"

constexpr int kTileVectors = 4;
constexpr int kTile = kTileVectors * kLanes;
constexpr int kRowsAtOnce = kLanes == 16 ? 4 : 2;  // what the registers hold
static_assert(kRowsAtOnce <= kSpareRows);

// Where one term's share of a tile's distances goes: the first term writes, the others add.
struct Destination {
  float* data;
  size_t stride;
  int64_t first_row;
  int rows;
  bool add;

  void put(int row, int vector, Vec distance) const {
    float* at = data + row * stride + vector * kLanes;
    __builtin_prefetch(at + 4 * stride, 1);
    store(at, add ? load(at) + distance : distance);
  }
};

// Keeps `tile`, (dimensions, kTile), equal to the transpose of some of the archive's frames.
class Transposer {
 public:
  Transposer(const Frames& frames, float* tile) : frames_(frames), tile_(tile) {}

  void load(const int64_t* columns) {
    for (int c = 0; c < kTile; ++c) {
      float* lane = tile_ + c;
      if (frames_.indices) {
        frames_.each(loaded_[c], [=](int k, float) { lane[k * kTile] = 0; });
        frames_.each(columns[c], [=](int k, float value) { lane[k * kTile] += value; });
        loaded_[c] = columns[c];
      } else {
        frames_.each(columns[c], [=](int k, float value) { lane[k * kTile] = value; });
      }
    }
  }

 private:
  Frames frames_;
  float* tile_;
  int64_t loaded_[kTile] = {};
};

class LogTile {
 public:
  explicit LogTile(const LogTerm& term) : term_(term) {
    size_t dimensions = 0;
    for (const Stream* stream : term.streams) dimensions += stream->archive.dimensions;
    float* tile = tile_.resize(dimensions * kTile);
    for (const Stream* stream : term.streams) {
      transposers_.emplace_back(stream->archive, tile);
      floors_.push_back(stream->floor);
      tile += stream->archive.dimensions * kTile;
    }
  }

  void compute(const int64_t* columns, const Destination out) {
    for (Transposer& transposer : transposers_) transposer.load(columns);
    const float* tile = tile_.data();
    const float weight = term_.streams[0]->weight;
    const int64_t* bound = &term_.bounds[out.first_row * floors_.size()];
    const LogTerm::Entry* entries = term_.entries.data();
    const LogTerm::Entry* entry = entries + *bound;
    for (int row = 0; row < out.rows; ++row) {
      Vec product[kTileVectors];
      for (Vec& p : product) p = splat(1.0f);
      for (const float floor : floors_) {
        Vec dot[kTileVectors] = {};
        for (const LogTerm::Entry* end = entries + *++bound; entry != end; ++entry) {
          const float* lanes = tile + entry->dimension * kTile;
          for (int v = 0; v < kTileVectors; ++v) dot[v] += entry->value * load(lanes + v * kLanes);
        }
        for (int v = 0; v < kTileVectors; ++v) product[v] *= max(dot[v], splat(floor));
      }
      for (int v = 0; v < kTileVectors; ++v) out.put(row, v, -weight * log(product[v]));
    }
  }

 private:
  const LogTerm& term_;
  Buffer<float> tile_;
  std::vector<Transposer> transposers_;
  std::vector<float> floors_;
};

inline Vec inverse_norm(Vec squares) {
  Vec norm{};
  for (int lane = 0; lane < kLanes; ++lane) norm[lane] = std::sqrt(squares[lane]);
  return squares > 1e-30f ? 1.0f / norm : Vec{};
}

class LinearTile {
 public:
  explicit LinearTile(const LinearTerm& term)
      : term_(term),
        transposer_(term.stream->archive, raw_.resize(term.stream->archive.dimensions * kTile)) {
    tile_.resize(term.depth * kTile);
  }

  void compute(const int64_t* columns, const Destination out) {
    transposer_.load(columns);
    for (int v = 0; v < kTileVectors; ++v) {
      transform(raw_.data() + v * kLanes, tile_.data() + v * kLanes);
    }
    const float* tile = tile_.data();
    const int depth = term_.depth;
    for (int row = 0; row < out.rows; row += kRowsAtOnce) {
      const float* query = &term_.matrix[(out.first_row + row) * depth];
      Vec dot[kRowsAtOnce][kTileVectors];
      for (int r = 0; r < kRowsAtOnce; ++r) {
        for (Vec& d : dot[r]) d = splat(term_.offset[out.first_row + row + r]);
      }
      for (int k = 0; k < depth; ++k) {
#pragma GCC unroll 4
        for (int r = 0; r < kRowsAtOnce; ++r) {
#pragma GCC unroll 8
          for (int v = 0; v < kTileVectors; ++v) {
            dot[r][v] += query[r * depth + k] * load(tile + k * kTile + v * kLanes);
          }
        }
      }
#pragma GCC unroll 4
      for (int r = 0; r < kRowsAtOnce; ++r) {
#pragma GCC unroll 8
        for (int v = 0; v < kTileVectors; ++v) out.put(row + r, v, dot[r][v]);
      }
    }
  }

 private:
  // The archive's side of the distance, as terms.cpp describes it, for one vector of frames.
  void transform(const float* raw, float* tile) const {
    const Stream& stream = *term_.stream;
    const int size = stream.archive.dimensions * kTile;
    Vec sum{};
    if (stream.distance == Distance::kCosine) {
      for (int k = 0; k < size; k += kTile) sum += load(raw + k) * load(raw + k);
      const Vec scale = inverse_norm(sum);
      for (int k = 0; k < size; k += kTile) store(tile + k, load(raw + k) * scale);
      return;
    }
    for (int k = 0; k < size; k += kTile) {
      store(tile + k, log(max(load(raw + k), splat(stream.floor))));
    }
    if (stream.distance != Distance::kSymmetricKl) return;
    for (int k = 0; k < size; k += kTile) {
      store(tile + size + k, load(raw + k));
      sum += load(raw + k) * load(tile + k);
    }
    store(tile + 2 * size, sum);
  }

  const LinearTerm& term_;
  Buffer<float> raw_, tile_;
  Transposer transposer_;
};
