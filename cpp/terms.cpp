#include "terms.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace qbe {
namespace {

// Joins a term of equal weight, unless the product of the floors would then underflow.
void add_log_stream(std::vector<LogTerm>& terms, const Stream& stream) {
  for (LogTerm& term : terms) {
    double least = stream.floor;
    for (const Stream* other : term.streams) least *= other->floor;
    if (term.streams[0]->weight == stream.weight && least > 1e-37) {
      term.streams.push_back(&stream);
      return;
    }
  }
  terms.emplace_back().streams.push_back(&stream);
}

void list_entries(LogTerm& term) {
  for (const Stream* stream : term.streams)
    term.slot_of.emplace_back(stream->queries.dimensions, 0);
  term.bounds.push_back(0);
  for (int64_t i = 0; i < term.streams[0]->queries.count; ++i) {
    for (size_t s = 0; s < term.streams.size(); ++s) {
      term.streams[s]->queries.each(i, [&](int dimension, float value) {
        if (value == 0) return;
        int32_t& slot = term.slot_of[s][dimension];
        if (slot == 0) slot = term.slots++;
        term.entries.push_back({slot, value});
      });
      term.bounds.push_back(static_cast<int64_t>(term.entries.size()));
    }
  }
}

// 1 / norm, or 0 for a frame of zeros, which is then at right angles to everything.
float inverse_norm(const Frames& frames, int64_t frame) {
  double squares = 0;
  frames.each(frame, [&](int, float value) { squares += double{value} * value; });
  return squares > 1e-30 ? static_cast<float>(1 / std::sqrt(squares)) : 0;
}

// Cosine is 1 - q . t for unit vectors. KL is q . log q - q . log t, and its symmetric form adds
// t . log t - t . log q, for which the archive's side is [log t, t, t . log t].
LinearTerm linear_term(const Stream& stream) {
  const Frames& queries = stream.queries;
  const int n = queries.dimensions;
  const bool symmetric = stream.distance == Distance::kSymmetricKl;
  const int depth = symmetric ? 2 * n + 1 : n;
  const size_t rows = queries.count + kSpareRows;
  LinearTerm term{&stream, depth, std::vector<float>(rows * depth), std::vector<float>(rows)};
  for (int64_t i = 0; i < queries.count; ++i) {
    float* row = &term.matrix[i * depth];
    if (stream.distance == Distance::kPenalty) {
      std::fill_n(row, n, stream.weight);
      continue;
    }
    queries.each(i, [&](int dimension, float value) { row[dimension] += value; });
    if (stream.distance == Distance::kCosine) {
      const float scale = -stream.weight * inverse_norm(queries, i);
      for (int k = 0; k < n; ++k) row[k] *= scale;
      term.offset[i] = stream.weight;
      continue;
    }
    for (int k = 0; k < n; ++k) {
      const float weighted_log = stream.weight * std::log(std::max(row[k], stream.floor));
      term.offset[i] += row[k] * weighted_log;
      row[k] *= -stream.weight;
      if (symmetric) row[n + k] = -weighted_log;
    }
    if (symmetric) row[2 * n] = stream.weight;
  }
  return term;
}

}  // namespace

ByteTerm byte_term(const Stream& stream) {
  const Frames& queries = stream.queries;
  const int depth = queries.width / 4;
  const size_t rows = queries.count + kSpareRows;
  ByteTerm term{&stream,
                nullptr,
                depth,
                std::vector<int32_t>(rows * depth),
                std::vector<int32_t>(rows),
                std::vector<float>(rows)};
  std::memcpy(term.words.data(), queries.bytes, queries.count * queries.width);
  for (int64_t i = 0; i < queries.count; ++i) {
    queries.each(i, [&](int, float value) { term.sum[i] += static_cast<int32_t>(value); });
    term.scale[i] = -stream.weight * inverse_norm(queries, i);
  }
  return term;
}

Terms make_terms(const std::vector<Stream>& streams) {
  Terms terms;
  for (const Stream& stream : streams) {
    const bool bytes =
        stream.queries.bytes && stream.archive.bytes && stream.archive.width % 4 == 0;
    const bool penalty =
        stream.distance == Distance::kPenalty && stream.archive.values && stream.archive.width == 1;
    if (stream.distance == Distance::kLogInner) {
      add_log_stream(terms.logs, stream);
    } else if (stream.distance == Distance::kCosine && bytes) {
      terms.bytes.push_back(byte_term(stream));
    } else if (penalty && !terms.bytes.empty() && !terms.bytes.back().penalty) {
      terms.bytes.back().penalty = &stream;
    } else {
      terms.linears.push_back(linear_term(stream));
    }
  }
  for (LogTerm& term : terms.logs) list_entries(term);
  return terms;
}

}  // namespace qbe
