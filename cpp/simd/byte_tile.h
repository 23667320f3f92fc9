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
      IVec squares{}, bias{};
      for (int k = 0; k < term_.depth; ++k) {
        const IVec words = load(lanes + k * kColumns);
        squares = add_products(squares, words, biased(words));
        bias = add_products(bias, biased(IVec{}), biased(words));
      }
      store(scale_ + c, inverse_norm(to_float(squares - bias)));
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
      const int32_t* words = cells.cell(cell) + c % kCellFrames;
      int32_t* lanes = tile_.data() + c;
      for (int k = 0; k < cells.depth; ++k) {
        store(lanes + k * kColumns, biased(load(words + k * kCellFrames)));
      }
      store(scale_ + c, splat(1.0f / kCellNorm));
      store(offset_ + c, 1.0f + (Vec)load(words + cells.depth * kCellFrames));
    }
  }

  void compute(const Destination out) {
    const int32_t* tile = tile_.data();
    const int depth = term_.depth;
    for (int row = 0; row < out.rows; row += kRowsAtOnce) {
      const int64_t i = out.first_row + row;
      const int32_t* query = &term_.words[i * depth];
      IVec dot[kRowsAtOnce][kTileVectors];
      for (int r = 0; r < kRowsAtOnce; ++r) {
        for (IVec& d : dot[r]) d = splat(-kByteBias * term_.sum[i + r]);
      }
      for (int k = 0; k < depth; ++k) {
#pragma GCC unroll 4
        for (int r = 0; r < kRowsAtOnce; ++r) {
          const IVec word = splat(query[r * depth + k]);
#pragma GCC unroll 8
          for (int v = 0; v < kTileVectors; ++v) {
            dot[r][v] = add_products(dot[r][v], load(tile + k * kColumns + v * kLanes), word);
          }
        }
      }
#pragma GCC unroll 4
      for (int r = 0; r < kRowsAtOnce; ++r) {
#pragma GCC unroll 8
        for (int v = 0; v < kTileVectors; ++v) {
          const Vec scaled = to_float(dot[r][v]) * load(scale_ + v * kLanes);
          out.put(row + r, v, scaled * term_.scale[i + r] + load(offset_ + v * kLanes));
        }
      }
    }
  }

 private:
  const ByteTerm& term_;
  Buffer<int32_t> tile_;
  float scale_[kColumns];   // 1 / norm
  float offset_[kColumns];  // the distance to a frame at right angles
};
