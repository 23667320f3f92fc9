// Products of 8-bit frames, four dimensions to a lane, by the best instruction of each target.
#pragma once

#include "vector.h"

using ByteVec = int8_t __attribute__((vector_size(4 * kLanes)));
using ShortVec = int16_t __attribute__((vector_size(4 * kLanes)));

// The instructions of x86 take one side unsigned, so there the archive's bytes are raised by 128.
#if defined(QBE_PORTABLE) || defined(QBE_DOTPROD)
constexpr int32_t kByteBias = 0;
#else
constexpr int32_t kByteBias = 128;
#endif

inline IVec biased(IVec bytes) { return bytes ^ static_cast<int32_t>(kByteBias * 0x01010101u); }

// add_products adds to each lane the products of the four bytes of `archive`, which are biased,
// and of `query`. `total` gives each lane's sum as an int.
#if defined(QBE_AVX512) || defined(QBE_AVXVNNI) || defined(QBE_DOTPROD)
#define QBE_WIDE_SUMS

constexpr Sums kSums = Sums::k32Bits;
using ProductSums = IVec;

inline IVec add_products(IVec sums, IVec archive, IVec query) {
#if defined(QBE_AVX512)
  return (IVec)_mm512_dpbusd_epi32((__m512i)sums, (__m512i)archive, (__m512i)query);
#elif defined(QBE_AVXVNNI)
  return (IVec)_mm256_dpbusd_avx_epi32((__m256i)sums, (__m256i)archive, (__m256i)query);
#else
  return (IVec)vdotq_s32((int32x4_t)sums, (int8x16_t)archive, (int8x16_t)query);
#endif
}

inline IVec total(IVec sums) { return sums; }

#else  // Without a dot product, 16-bit sums take half of the time. terms.h says why they suffice.

constexpr Sums kSums = Sums::k16Bits;
using ProductSums = ShortVec;

inline ShortVec add_products(ShortVec sums, IVec archive, IVec query) {
#if defined(QBE_AVX2)
  sums += (ShortVec)_mm256_maddubs_epi16((__m256i)archive, (__m256i)query);
  asm("" : "+x"(sums));  // or GCC puts off the additions, and runs out of registers
  return sums;
#else
  const auto even = [](IVec bytes) { return (ShortVec)bytes << 8 >> 8; };
  const auto odd = [](IVec bytes) { return (ShortVec)bytes >> 8; };
  return sums + (even(archive) * even(query) + odd(archive) * odd(query));
#endif
}

inline IVec total(ShortVec sums) {
#if defined(QBE_AVX2)
  return (IVec)_mm256_madd_epi16((__m256i)sums, _mm256_set1_epi16(1));
#else
  return ((IVec)sums << 16 >> 16) + ((IVec)sums >> 16);
#endif
}

#endif

// The sum of the squares of each lane's four bytes, which are not biased.
inline IVec squares(IVec bytes) {
  const IVec sizes = (IVec)((ByteVec)bytes < 0 ? -(ByteVec)bytes : (ByteVec)bytes);
  return total(add_products(ProductSums{}, sizes, sizes));
}
