// The combined distance of Wang's Eq. 4 as a sum of terms, with the queries' share worked out once.
#pragma once

#include <cstdint>
#include <vector>

#include "search.h"

namespace qbe {

// Dense products take several query frames at once, and may run this far past the last.
constexpr int kSpareRows = 8;

// -weight * log of the product of some streams' inner products (Eq. 3): one log serves them all.
struct LogTerm {
  struct Entry {
    int32_t dimension;  // counted through all of the streams
    float value;
  };
  std::vector<const Stream*> streams;
  std::vector<bool> used;       // by dimension: whether some query has a value there
  std::vector<Entry> entries;   // the queries' non-zero values, by frame and then by stream
  std::vector<int64_t> bounds;  // where each (frame, stream) begins in `entries`
};

// offset[i] + matrix[i] . f(archive frame), where f depends on the distance.
struct LinearTerm {
  const Stream* stream;
  int depth;
  std::vector<float> matrix;
  std::vector<float> offset;
};

// Processors without a dot product sum each half of a word in 16 bits, over a run of words. So that
// no byte of the archive can overflow those sums, a query's frame is first scaled down until
// neither the positive nor the negative values in one of them add up to more than kRunLimit. That
// leaves about six bits of most frames, and moves a path's mean distance by about 0.0004.
enum class Sums { k16Bits, k32Bits };
constexpr int kRunWords = 8;
constexpr int kRunLimit = 128;

// The cosine distance of 8-bit frames, four dimensions to a word.
struct ByteTerm {
  const Stream* stream;
  const Stream* penalty;  // of one value a frame, which is added in the same pass; or null
  int depth;
  std::vector<int32_t> words;
  std::vector<int32_t> sum;  // of each frame's bytes
  std::vector<float> scale;  // -weight / norm
};

struct Terms {
  std::vector<LogTerm> logs;
  std::vector<LinearTerm> linears;
  std::vector<ByteTerm> bytes;
};

ByteTerm byte_term(const Stream& stream, Sums sums);
Terms make_terms(const std::vector<Stream>& streams, Sums sums);

}  // namespace qbe
