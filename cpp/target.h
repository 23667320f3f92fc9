// What the scheduler in search.cpp asks of the vector code, which target.cpp builds for each
// instruction set.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "search.h"
#include "terms.h"

namespace qbe {

// A short span, or part of a long one. It answers for the starts in [own_begin, own_end), and holds
// one start more on each side and all the frames that those can reach.
struct Piece {
  int32_t span;
  int32_t offset;  // of its first frame in the span
  int64_t first;   // the same frame in the archive
  int32_t frames;
  int32_t own_begin;
  int32_t own_end;
};

// Some neighbouring queries against some pieces: as many distances as stay in cache.
struct Task {
  int first_query;
  std::span<const Span> queries;
  std::span<const Piece> pieces;
};

// One thread's buffers.
class Worker {
 public:
  virtual ~Worker() = default;
  virtual void search(const Task& task, const Options& options, std::vector<Hit>& hits) = 0;
  virtual void distances(int rows, int columns, float* out) = 0;
};

struct Target {
  const char* name;
  bool has_byte_products;
  std::unique_ptr<Worker> (*make_worker)(const Terms&);
  std::vector<Cell> (*warping_path)(const float* matrix, int rows, int columns);
};

namespace portable {
extern const Target kTarget;
}
namespace avx2 {
extern const Target kTarget;
}
namespace avx512 {
extern const Target kTarget;
}

}  // namespace qbe
