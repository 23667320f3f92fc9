// Cosine distances of 8-bit frames by integer products, four dimensions to a lane.
#pragma once

#include "tiles.h"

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
  explicit ByteTile(const ByteTerm& term) : term_(term) { tile_.resize(term.depth * kTile); }

  void compute(const int64_t* columns, const Destination out) {
    transpose(columns);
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
            dot[r][v] = add_products(dot[r][v], load(tile + k * kTile + v * kLanes), word);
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
  void transpose(const int64_t* columns) {
    const Frames& archive = term_.stream->archive;
    const int depth = term_.depth, width = archive.width;
    constexpr int32_t kFlip = kByteBias ? static_cast<int32_t>(0x80808080) : 0;
    int32_t* tile = tile_.data();
    for (int c = 0; c < kTile; ++c) {
      const int8_t* frame = archive.bytes + columns[c] * width;
      int32_t squares = 0;
      for (int k = 0; k < width; ++k) squares += int16_t{frame[k]} * int16_t{frame[k]};
      scale_[c] = static_cast<float>(squares);
      for (int k = 0; k < depth; ++k) {
        int32_t word;
        std::memcpy(&word, frame + 4 * k, 4);
        tile[k * kTile + c] = word ^ kFlip;
      }
    }
    for (int c = 0; c < kTile; c += kLanes) store(scale_ + c, inverse_norm(load(scale_ + c)));
  }

  const ByteTerm& term_;
  Buffer<int32_t> tile_;
  float scale_[kTile];
};
