// Compiled once for each instruction set. Its QBE_FEATURES are switched on by a pragma after the
// standard headers, not by a flag: the linker keeps one copy of each inline library function, and
// that copy must run on every processor.
#include "target.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <deque>
#include <limits>
#include <numeric>
#include <utility>

#define QBE_TEXT(x) #x
#define QBE_NAME(x) QBE_TEXT(x)
#define QBE_PRAGMA(x) _Pragma(QBE_TEXT(x))

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#if defined(QBE_FEATURES)
#if defined(__clang__)
QBE_PRAGMA(clang attribute push(__attribute__((target(QBE_FEATURES))), apply_to = function))
#else
#pragma GCC push_options
QBE_PRAGMA(GCC target(QBE_FEATURES))
#endif
#endif

namespace qbe::QBE_TARGET {
namespace {

#include "simd/scanner.h"
#include "simd/worker.h"

std::unique_ptr<Worker> make_worker(const Terms& terms) {
  return std::make_unique<VectorWorker>(terms);
}

std::unique_ptr<Scanner> make_scanner(const ByteTerm& term, const Cells& cells) {
  return std::make_unique<VectorScanner>(term, cells);
}

std::vector<Step> warping_path(const float* matrix, int rows, int columns) {
  WholeDtw dtw;
  dtw.run({matrix, static_cast<size_t>(columns), rows, columns});
  return {dtw.path().rbegin(), dtw.path().rend()};
}

}  // namespace

const Target kTarget{QBE_NAME(QBE_TARGET), kSums, make_worker, make_scanner, warping_path};

}  // namespace qbe::QBE_TARGET

#if defined(QBE_FEATURES)
#if defined(__clang__)
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif
#endif
