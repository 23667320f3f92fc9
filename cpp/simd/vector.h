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

template <int kHalf = kLanes / 2>
inline float least(Vec x) {
  if constexpr (kHalf == 0) {
    return x[0];
  } else {
    return least<kHalf / 2>(min(x, exchange<kHalf>(x, kEachLane)));
  }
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
