// What the scheduler in search.cpp asks of the vector code, which target.cpp builds for each
// instruction set.
#pragma once

#include <algorithm>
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

inline int longest(std::span<const Span> queries) {
  int frames = 0;
  for (const Span& query : queries) frames = std::max(frames, query.length());
  return frames;
}

// One thread's buffers.
class Worker {
 public:
  virtual ~Worker() = default;
  virtual void search(const Task& task, const Options& options, std::vector<Hit>& hits) = 0;
  virtual void distances(int rows, int columns, float* out) = 0;
};

// The same for the coarse pass.
class Scanner {
 public:
  virtual ~Scanner() = default;
  // Writes the costs of the cells `own` into (queries, all cells).
  virtual void scan(std::span<const Span> queries, Span own, float* costs) = 0;
};

struct Target {
  const char* name;
  Sums sums;
  std::unique_ptr<Worker> (*make_worker)(const Terms&);
  std::unique_ptr<Scanner> (*make_scanner)(const ByteTerm&, const Cells&);
  std::vector<Step> (*warping_path)(const float* matrix, int rows, int columns);
};

// Throws unless this processor runs it.
const Target& find_target(const std::string& name);

namespace portable {
extern const Target kTarget;
}
namespace avx2 {
extern const Target kTarget;
}
namespace avxvnni {
extern const Target kTarget;
}
namespace avx512 {
extern const Target kTarget;
}
namespace dotprod {
extern const Target kTarget;
}

}  // namespace qbe
