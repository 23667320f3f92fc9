// Vectors of the target's width. Like the rest of this folder, it is included by target.cpp alone,
// inside the target's namespace.
#pragma once

#if defined(QBE_AVX512)
constexpr int kLanes = 16;
#elif defined(QBE_AVX2) || defined(QBE_AVXVNNI)
constexpr int kLanes = 8;
#else
constexpr int kLanes = 4;
#endif

#if defined(QBE_AVX512) || defined(__aarch64__)
constexpr int kRegisters = 32;
#else
constexpr int kRegisters = 16;
#endif

using Vec = float __attribute__((vector_size(4 * kLanes)));
using IVec = int32_t __attribute__((vector_size(4 * kLanes)));

constexpr float kInfinity = std::numeric_limits<float>::infinity();

inline Vec splat(float x) { return x - Vec{}; }
inline IVec splat(int32_t x) { return x - IVec{}; }
inline Vec min(Vec a, Vec b) {
#if defined(QBE_AVX512)
  return _mm512_maskz_min_ps(0xffff, a, b);
#elif defined(QBE_AVX2) || defined(QBE_AVXVNNI)
  return _mm256_min_ps(a, b);
#elif defined(__x86_64__)
  return _mm_min_ps(a, b);
#else
  return a < b ? a : b;
#endif
}
inline Vec max(Vec a, Vec b) { return a > b ? a : b; }
inline Vec to_float(IVec x) { return __builtin_convertvector(x, Vec); }

inline Vec load(const float* from) {
  Vec x;
  std::memcpy(&x, from, sizeof x);
  return x;
}
inline IVec load(const int32_t* from) {
  IVec x;
  std::memcpy(&x, from, sizeof x);
  return x;
}
inline void store(float* to, Vec x) { std::memcpy(to, &x, sizeof x); }
inline void store(int32_t* to, IVec x) { std::memcpy(to, &x, sizeof x); }

inline IVec lane_numbers() {
  IVec x{};
  for (int lane = 0; lane < kLanes; ++lane) x[lane] = lane;
  return x;
}

// The lanes that kFrom names, of `a` and then `b`.
template <int... kFrom, class V>
inline V shuffle(V a, V b) {
#if defined(__clang__)
  return __builtin_shufflevector(a, b, kFrom...);
#else
  return __builtin_shuffle(a, b, IVec{kFrom...});
#endif
}

constexpr auto kEachLane = std::make_integer_sequence<int, kLanes>();

// Lane k takes the value of lane k ^ kMask.
template <int kMask, int... kLane>
inline Vec exchange(Vec x, std::integer_sequence<int, kLane...>) {
  return shuffle<(kLane ^ kMask)...>(x, x);
}

// Lane k takes the value of lane k + kBy, and the last lanes take the first of `next`.
template <int kBy>
inline IVec shift(IVec x, IVec next) {
#if defined(QBE_AVX512)
  return (IVec)_mm512_maskz_alignr_epi32(0xffff, (__m512i)next, (__m512i)x, kBy);
#elif defined(QBE_AVX2) || defined(QBE_AVXVNNI)
  const __m256i middle = _mm256_permute2x128_si256((__m256i)x, (__m256i)next, 0x21);
  return (IVec)_mm256_alignr_epi8(middle, (__m256i)x, 4 * kBy);
#elif defined(__x86_64__)
  const Vec by_two = _mm_shuffle_ps((Vec)x, (Vec)next, _MM_SHUFFLE(1, 0, 3, 2));
  return (IVec)(kBy == 2 ? by_two : _mm_shuffle_ps((Vec)x, by_two, _MM_SHUFFLE(2, 1, 2, 1)));
#else
  return shuffle<kBy, kBy + 1, kBy + 2, kBy + 3>(x, next);
#endif
}

template <int kBy>
inline Vec shift(Vec x, Vec next) {
  return (Vec)shift<kBy>((IVec)x, (IVec)next);
}

template <int kHalf = kLanes / 2>
inline float least(Vec x) {
  if constexpr (kHalf == 0) {
    return x[0];
  } else {
    return least<kHalf / 2>(min(x, exchange<kHalf>(x, kEachLane)));
  }
}

// The place of the first of the least of `count` values. It reads whole vectors.
inline int place_of_least(const float* values, int count) {
  Vec low = splat(kInfinity), places{};  // floats are exact up to 2^24, and `least` takes them
  for (int k = 0; k < count; k += kLanes) {
    const IVec place = lane_numbers() + k;
    const Vec value = place < count ? load(values + k) : splat(kInfinity);
    places = value < low ? to_float(place) : places;
    low = min(value, low);
  }
  return static_cast<int>(least(low == least(low) ? places : splat(kInfinity)));
}

inline Vec inverse_norm(Vec squares) {
  Vec norm{};
  for (int lane = 0; lane < kLanes; ++lane) norm[lane] = std::sqrt(squares[lane]);
  return squares > 1e-30f ? 1.0f / norm : Vec{};
}

constexpr int round_up(int n, int multiple) { return (n + multiple - 1) / multiple * multiple; }

// Natural log of positive normal numbers. With x = 2^e m and m within a factor of sqrt(2) of 1,
// log m = 2 atanh((m - 1) / (m + 1)), whose series is within 2e-6 after three terms.
inline Vec log(Vec x) {
  constexpr int32_t kRootHalf = 0x3f3504f3;
  const IVec exponent = ((IVec)x - kRootHalf) >> 23;
  const Vec m = (Vec)((IVec)x - (exponent << 23));
  const Vec z = (m - 1.0f) / (m + 1.0f);
  const Vec zz = z * z;
  return to_float(exponent) * 0.69314718f + z * (2.0f + zz * (2.0f / 3 + zz * 0.4f));
}

// A zeroed array on a cache-line boundary, which only grows. Growing loses its contents.
template <class T>
class Buffer {
 public:
  T* resize(size_t size) {
    if (storage_.size() < size + 64) storage_.assign(size + size / 4 + 64, T{});
    return data();
  }
  T* data() {
    return storage_.data() + -reinterpret_cast<uintptr_t>(storage_.data()) % 64 / sizeof(T);
  }

 private:
  std::vector<T> storage_;
};
