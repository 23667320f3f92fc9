// Cosine distances of 8-bit frames by integer products, four dimensions to a lane.
#pragma once

#include "destination.h"
#include "transpose.h"

// Adds to each lane the products of its four signed bytes, plus kByteBias * (the bytes of `query`).
#if defined(QBE_AVX512)
constexpr int32_t kByteBias = 128;  // the instruction takes one side unsigned
inline IVec add_products(IVec sum, IVec biased, IVec query) {
  return (IVec)_mm512_dpbusd_epi32((__m512i)sum, (__m512i)biased, (__m512i)query);
}
#else
constexpr int32_t kByteBias = 0;
// Moving the query's signs to the archive's side keeps each pair's sum within 16 bits.
inline IVec add_products(IVec sum, IVec archive, IVec query) {
  const __m256i pairs = _mm256_maddubs_epi16(_mm256_abs_epi8((__m256i)query),
                                             _mm256_sign_epi8((__m256i)archive, (__m256i)query));
  return sum + (IVec)_mm256_madd_epi16(pairs, _mm256_set1_epi16(1));
}
#endif

class ByteTile {
 public:
  static constexpr int kColumns = kTileVectors * kLanes;

  explicit ByteTile(const ByteTerm& term) : term_(term) { tile_.resize(term.depth * kColumns); }

  void compute(const int64_t* columns, const Destination out) {
    load_tile(columns);
    const int32_t* tile = tile_.data();
    const int depth = term_.depth;
    const float weight = term_.stream->weight;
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
          out.put(row + r, v, scaled * term_.scale[i + r] + weight);
        }
      }
    }
  }

 private:
  void load_tile(const int64_t* columns) {
    constexpr int32_t kFlip = kByteBias ? static_cast<int32_t>(0x80808080) : 0;
    for (int c = 0; c < kColumns; c += kLanes) {
      int32_t* lanes = tile_.data() + c;
      transpose(term_.stream->archive.bytes, term_.depth, columns + c,
                [=](int k, IVec words) { store(lanes + k * kColumns, words ^ kFlip); });
      IVec squares{}, bias{};
      for (int k = 0; k < term_.depth; ++k) {
        const IVec words = load(lanes + k * kColumns);
        squares = add_products(squares, words, words ^ kFlip);
        bias = add_products(bias, splat(kFlip), words ^ kFlip);
      }
      store(scale_ + c, inverse_norm(to_float(squares - bias)));
    }
  }

  const ByteTerm& term_;
  Buffer<int32_t> tile_;
  float scale_[kColumns];
};
