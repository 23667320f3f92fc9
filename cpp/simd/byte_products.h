// Products of 8-bit frames, four dimensions to a lane, by the best instruction of each target.
#pragma once

#include "vector.h"

using ShortVec = int16_t __attribute__((vector_size(4 * kLanes)));

// VNNI takes one side unsigned, so there the archive's bytes are raised by 128.
#if defined(QBE_AVX512) || defined(QBE_AVXVNNI)
constexpr int32_t kByteBias = 128;
#else
constexpr int32_t kByteBias = 0;
#endif

inline IVec biased(IVec bytes) { return bytes ^ static_cast<int32_t>(kByteBias * 0x01010101u); }

// Adds to each lane the products of the four bytes of `archive`, which are biased, and of `query`.
inline IVec add_products(IVec sum, IVec archive, IVec query) {
#if defined(QBE_AVX512)
  return (IVec)_mm512_dpbusd_epi32((__m512i)sum, (__m512i)archive, (__m512i)query);
#elif defined(QBE_AVXVNNI)
  return (IVec)_mm256_dpbusd_avx_epi32((__m256i)sum, (__m256i)archive, (__m256i)query);
#elif defined(QBE_AVX2)
  // Moving the query's signs to the archive's side keeps each pair's sum within 16 bits.
  const __m256i pairs = _mm256_maddubs_epi16(_mm256_abs_epi8((__m256i)query),
                                             _mm256_sign_epi8((__m256i)archive, (__m256i)query));
  return sum + (IVec)_mm256_madd_epi16(pairs, _mm256_set1_epi16(1));
#elif defined(QBE_DOTPROD)
  return (IVec)vdotq_s32((int32x4_t)sum, (int8x16_t)archive, (int8x16_t)query);
#else
  const auto even = [](IVec bytes) { return (ShortVec)bytes << 8 >> 8; };
  const auto odd = [](IVec bytes) { return (ShortVec)bytes >> 8; };
  const IVec pairs = (IVec)(even(archive) * even(query) + odd(archive) * odd(query));
  return sum + (pairs << 16 >> 16) + (pairs >> 16);
#endif
}
