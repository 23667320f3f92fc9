// The search kernel's interface. Nothing here or below knows of Python.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace qbe {

// One vector a frame, row-major, in memory that the caller owns.
struct Frames {
  const float* values = nullptr;      // (count, width), unless the frames are `bytes`
  const int8_t* bytes = nullptr;      // (count, width), each in [-127, 127]
  const uint16_t* indices = nullptr;  // (count, width): distinct dimensions, if sparse
  int64_t count = 0;
  int width = 0;
  int dimensions = 0;

  // Calls visit(dimension, value) for each stored value of a frame. Only once this is inlined in
  // a target's code can `visit` be, since that may use instructions which this may not.
  template <class Visit>
  [[gnu::always_inline]] void each(int64_t frame, Visit visit) const {
    const int64_t at = frame * width;
    const int n = width;
    if (indices) {
      for (int k = 0; k < n; ++k) visit(int{indices[at + k]}, values[at + k]);
    } else if (bytes) {
      for (int k = 0; k < n; ++k) visit(k, static_cast<float>(bytes[at + k]));
    } else {
      for (int k = 0; k < n; ++k) visit(k, values[at + k]);
    }
  }
};

enum class Distance { kLogInner, kCosine, kKl, kSymmetricKl, kPenalty };

// The queries and the archive as one tokenizer sees them.
struct Stream {
  Frames queries;
  Frames archive;
  Distance distance;
  float weight;
  float floor;  // the least value whose log is taken
};

// Frames [begin, end) of the queries or of the archive.
struct Span {
  int64_t begin;
  int64_t end;

  int length() const { return static_cast<int>(end - begin); }
};

enum class Dtw { kSlope, kWindow, kWhole };

struct Options {
  Dtw dtw = Dtw::kSlope;
  // A window's paths keep within band_frames + band_share * (query length) of its diagonal.
  double band_share = 0;
  int band_frames = 0;
  int step = 1;        // frames from one window to the next
  bool peaks = false;  // every start that beats its neighbours, not just each span's best

  int band(int query_frames) const {
    return band_frames + static_cast<int>(band_share * query_frames + 1e-9);
  }
};

// Frames [start, end) of a span, counted from its beginning, and the path's mean distance.
struct Hit {
  int32_t query;
  int32_t span;
  int32_t start;
  int32_t end;
  float cost;
};

struct Execution {
  std::string target;
  int threads = 1;
  // Called now and then on the calling thread. What it throws ends the search and is rethrown.
  std::function<void()> poll = [] {};
};

// The instruction sets that this processor runs, fastest first.
std::vector<std::string> targets();

// Every query against every span. Hits are ordered by query, span and start.
std::vector<Hit> search(const std::vector<Stream>& streams, const std::vector<Span>& queries,
                        const std::vector<Span>& spans, const Options& options,
                        const Execution& execution);

constexpr int kCellFrames = 16;
constexpr int kCellNorm = 127;

// The coarse stream, as (count, depth + 1, kCellFrames) words with a column for each frame. A frame
// is `depth` words of four bytes, a vector of length kCellNorm, and then its penalty as a float.
struct Cells {
  const int32_t* words;
  int64_t count;
  int depth;

  const int32_t* cell(int64_t k) const { return words + k * (depth + 1) * kCellFrames; }
};

// Writes (queries, cells) to `out`: the least mean cosine distance, with the frames' penalties, of
// a slope-limited path that starts in each cell. The queries' frames are bytes.
void scan(const Cells& cells, const Frames& frames, const std::vector<Span>& queries,
          const Execution& execution, float* out);

// Writes the combined distances, (query frames, archive frames), to `out`.
void distances(const std::vector<Stream>& streams, const std::string& target, float* out);

struct Step {
  int32_t row;
  int32_t column;
};

// The path of least mean from the first cell of a row-major matrix to its last.
std::vector<Step> warping_path(const float* matrix, int rows, int columns,
                               const std::string& target);

// Leaves hits that do not overlap, of those that share a query and a span and stand together.
// Better hits go first; a hit that they cover by at most a quarter is trimmed, others are dropped.
std::vector<Hit> suppress(std::vector<Hit> hits);

}  // namespace qbe
