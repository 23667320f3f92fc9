// Cosine distances of 8-bit frames by integer products, plus the archive frames' penalties.
#pragma once

#include "byte_products.h"
#include "destination.h"
#include "transpose.h"

class ByteTile {
 public:
  static constexpr int kColumns = kTileVectors * kLanes;

  explicit ByteTile(const ByteTerm& term) : term_(term) { tile_.resize(term.depth * kColumns); }

  void load_frames(const int64_t* columns) {
    for (int c = 0; c < kColumns; c += kLanes) {
      int32_t* lanes = tile_.data() + c;
      transpose(term_.stream->archive.bytes, term_.depth, columns + c,
                [=](int k, IVec words) { store(lanes + k * kColumns, biased(words)); });
      IVec sum{};
      for (int k = 0; k < term_.depth; ++k) sum += squares(biased(load(lanes + k * kColumns)));
      store(scale_ + c, inverse_norm(to_float(sum)));
    }
    std::fill_n(offset_, kColumns, term_.stream->weight);
    if (const Stream* penalty = term_.penalty) {
      for (int c = 0; c < kColumns; ++c) {
        offset_[c] += penalty->weight * penalty->archive.values[columns[c]];
      }
    }
  }

  // Takes the frames from `first` on, which are transposed already. The last cell may be repeated.
  void load_cells(const Cells& cells, int64_t first) {
    for (int c = 0; c < kColumns; c += kLanes) {
      const int64_t cell = std::min((first + c) / kCellFrames, cells.count - 1);
      const int32_t* words = cells.cell(cell) + (first + c) % kCellFrames;
      int32_t* lanes = tile_.data() + c;
      for (int k = 0; k < cells.depth; ++k) {
        store(lanes + k * kColumns, biased(load(words + k * kCellFrames)));
      }
      store(scale_ + c, splat(1.0f / kCellNorm));
      store(offset_ + c, 1.0f + (Vec)load(words + cells.depth * kCellFrames));
    }
  }

  void compute(const Destination out) {
    const int depth = term_.depth;
    const int32_t* tile = tile_.data();
    const int32_t* query = &term_.words[out.first_row * depth];
    const int32_t* sum = &term_.sum[out.first_row];
    const float* scale = &term_.scale[out.first_row];
    for (int row = 0; row < out.rows; row += kRowsAtOnce, query += kRowsAtOnce * depth) {
      IVec dots[kRowsAtOnce][kTileVectors];
      each_in_block([&](int r, int v) { dots[r][v] = splat(sum[row + r]) * -kByteBias; });
#if defined(QBE_WIDE_SUMS)
      add_words(tile, query, depth, depth, dots);
#else
      int first = 0;
      const auto add_run = [&](int words) __attribute__((always_inline)) {
        ProductSums sums[kRowsAtOnce][kTileVectors] = {};
        add_words(tile + first * kColumns, query + first, depth, words, sums);
        each_in_block([&](int r, int v) { dots[r][v] += total(sums[r][v]); });
      };
      for (; first + kRunWords <= depth; first += kRunWords) add_run(kRunWords);
      if (first < depth) add_run(depth - first);
#endif
      each_in_block([&](int r, int v) {
        const Vec scaled = to_float(dots[r][v]) * load(scale_ + v * kLanes);
        out.put(row + r, v, scaled * scale[row + r] + load(offset_ + v * kLanes));
      });
    }
  }

 private:
  static constexpr int kUnrolledWords = kLanes == 4 ? 2 : kRunWords;

  // Adds the products of some words of the tile and of a block's query frames, `depth` apart.
  [[gnu::always_inline]] static void add_words(const int32_t* tile, const int32_t* query, int depth,
                                               int count, ProductSums (*sums)[kTileVectors]) {
#pragma GCC unroll kUnrolledWords
    for (int k = 0; k < count; ++k) {
      IVec archive[kTileVectors], words[kRowsAtOnce];
      for (int v = 0; v < kTileVectors; ++v) archive[v] = load(tile + k * kColumns + v * kLanes);
      for (int r = 0; r < kRowsAtOnce; ++r) words[r] = splat(query[r * depth + k]);
      each_in_block(
          [&](int r, int v) { sums[r][v] = add_products(sums[r][v], archive[v], words[r]); });
    }
  }

  const ByteTerm& term_;
  Buffer<int32_t> tile_;
  float scale_[kColumns];   // 1 / norm
  float offset_[kColumns];  // the distance to a frame at right angles
};
