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
    int32_t slot;
    float value;
  };
  std::vector<const Stream*> streams;
  // Each dimension that some query uses has a slot. By stream and dimension, or 0 for the others.
  std::vector<std::vector<int32_t>> slot_of;
  int32_t slots = 1;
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

ByteTerm byte_term(const Stream& stream);
Terms make_terms(const std::vector<Stream>& streams);

}  // namespace qbe
