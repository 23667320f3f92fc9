#include "terms.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <span>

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
  int dimensions = 0;
  for (const Stream* stream : term.streams) dimensions += stream->queries.dimensions;
  term.bounds.push_back(0);
  std::vector<LogTerm::Entry> found(dimensions + 1);
  for (int64_t i = 0; i < term.streams[0]->queries.count; ++i) {
    int first = 0;
    for (const Stream* stream : term.streams) {
      int count = 0;
      stream->queries.each(i, [&](int dimension, float value) {
        found[count] = {first + dimension, value};
        count += value != 0;
      });
      term.entries.insert(term.entries.end(), found.begin(), found.begin() + count);
      term.bounds.push_back(static_cast<int64_t>(term.entries.size()));
      first += stream->queries.dimensions;
    }
  }
  term.used.resize(dimensions);
  for (const LogTerm::Entry& entry : term.entries) term.used[entry.dimension] = true;
}

// 1 / norm, or 0 for a frame of zeros, which is then at right angles to everything.
float inverse_norm(double squares) {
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
      double squares = 0;
      for (int k = 0; k < n; ++k) squares += double{row[k]} * row[k];
      const float scale = -stream.weight * inverse_norm(squares);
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

// The most that a frame's positive or negative values add up to in one 16-bit sum.
int largest_sum(std::span<const int8_t> frame) {
  int largest = 0;
  for (size_t run = 0; run < frame.size(); run += 4 * kRunWords) {
    int sums[4] = {}, sizes[4] = {};  // by the byte's place in its word
    for (size_t word = run; word < std::min(frame.size(), run + 4 * kRunWords); word += 4) {
      for (int k = 0; k < 4; ++k) sums[k] += frame[word + k], sizes[k] += std::abs(frame[word + k]);
    }
    for (int k : {0, 2}) {
      largest = std::max(largest, (sizes[k] + sizes[k + 1] + std::abs(sums[k] + sums[k + 1])) / 2);
    }
  }
  return largest;
}

// Scales a copy of a frame down as terms.h describes. If rounding leaves it too large, tries again.
void narrow(const int8_t* frame, std::span<int8_t> copy) {
  float scale = 1;
  for (int largest; (largest = largest_sum(copy)) > kRunLimit;) {
    scale *= static_cast<float>(kRunLimit - 2) / static_cast<float>(largest);
    for (size_t k = 0; k < copy.size(); ++k) {
      const float scaled = frame[k] * scale;
      copy[k] =
          static_cast<int8_t>(scaled + std::copysign(0.5f, scaled));  // lround is not vectorised
    }
  }
}

}  // namespace

ByteTerm byte_term(const Stream& stream, Sums sums) {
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
    const std::span<int8_t> bytes(reinterpret_cast<int8_t*>(&term.words[i * depth]), queries.width);
    if (sums == Sums::k16Bits) narrow(queries.bytes + i * queries.width, bytes);
    const int squares = std::inner_product(bytes.begin(), bytes.end(), bytes.begin(), 0);
    term.sum[i] = std::accumulate(bytes.begin(), bytes.end(), 0);
    term.scale[i] = -stream.weight * inverse_norm(squares);
  }
  return term;
}

Terms make_terms(const std::vector<Stream>& streams, Sums sums) {
  Terms terms;
  for (const Stream& stream : streams) {
    const bool bytes =
        stream.queries.bytes && stream.archive.bytes && stream.archive.width % 4 == 0;
    const bool penalty =
        stream.distance == Distance::kPenalty && stream.archive.values && stream.archive.width == 1;
    if (stream.distance == Distance::kLogInner) {
      add_log_stream(terms.logs, stream);
    } else if (stream.distance == Distance::kCosine && bytes) {
      terms.bytes.push_back(byte_term(stream, sums));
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
