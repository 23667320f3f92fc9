// Cuts a search into tasks and runs them on threads. The cut depends on the data alone, and so do
// the results.
#include "search.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <numeric>
#include <stdexcept>
#include <thread>

#include "target.h"

namespace qbe {
namespace {

// A task's distances should stay in cache, but the more rows, the less often frames are transposed.
// That costs most for posteriors.
constexpr int kTaskRows = 384;
constexpr int kPosteriorTaskRows = 2048;
constexpr int kTaskColumns = 768;
constexpr int kPieceFrames = 2048;
constexpr int kScanRows = 32;
constexpr int kScanCells = 46;

void check_indices(const Frames& frames, Span span) {
  if (!frames.indices) return;
  uint16_t top = 0;
  for (int64_t k = span.begin * frames.width; k < span.end * frames.width; ++k) {
    top = std::max(top, frames.indices[k]);
  }
  if (top >= frames.dimensions)
    throw std::invalid_argument("a sparse index is past the last dimension");
}

Terms checked_terms(const std::vector<Stream>& streams, const Target& target) {
  for (const Stream& stream : streams) check_indices(stream.queries, {0, stream.queries.count});
  return make_terms(streams, target.sums);
}

std::vector<Piece> cut_pieces(const std::vector<Span>& spans, int longest_query,
                              const Options& options) {
  const int step = options.step;
  const int reach =
      longest_query + (options.dtw == Dtw::kSlope ? longest_query : options.band(longest_query));
  const int owned = (std::max(kPieceFrames, 4 * reach) / step + 1) * step;
  std::vector<Piece> pieces;
  for (size_t s = 0; s < spans.size(); ++s) {
    const int frames = spans[s].length();
    for (int begin = 0, end = 0; end < frames; begin = end) {
      const bool last = options.dtw == Dtw::kWhole || begin + owned + step + reach >= frames;
      end = last ? frames : begin + owned;
      const int offset = std::max(0, begin - step);
      pieces.push_back({static_cast<int32_t>(s), offset, spans[s].begin + offset,
                        (last ? frames : end + reach) - offset, begin - offset, end - offset});
    }
  }
  return pieces;
}

// Runs of neighbouring items, each closed once its total size reaches `limit`.
template <class Item, class Size>
std::vector<std::span<const Item>> runs(const std::vector<Item>& items, int64_t limit, Size size) {
  std::vector<std::span<const Item>> out;
  for (size_t begin = 0, end = 0; begin < items.size(); begin = end) {
    for (int64_t total = 0; end < items.size() && total < limit; ++end)
      total += std::invoke(size, items[end]);
    out.emplace_back(&items[begin], end - begin);
  }
  return out;
}

// Calls run(worker, task) for each task's number, with a worker from make_worker() on each thread.
template <class MakeWorker, class Run>
void run_tasks(size_t tasks, const Execution& execution, MakeWorker make_worker, Run run) {
  std::atomic<size_t> next = 0;
  std::exception_ptr failure;
  const std::thread::id caller = std::this_thread::get_id();
  [[maybe_unused]] const int threads =
      static_cast<int>(std::clamp<size_t>(tasks, 1, execution.threads));
#pragma omp parallel num_threads(threads)
  try {
    const auto worker = make_worker();
    for (size_t task = next++; task < tasks; task = next++) {
      run(*worker, task);
      if (std::this_thread::get_id() == caller) execution.poll();
    }
  } catch (...) {
    next = tasks;
#pragma omp critical
    failure = std::current_exception();
  }
  if (failure) std::rethrow_exception(failure);
}

// Orders the tasks' hits by query, and keeps one hit a span unless peaks are wanted.
std::vector<Hit> gather(const std::vector<std::vector<Hit>>& found, size_t queries, bool peaks) {
  std::vector<size_t> next(queries + 1);  // where each query's next hit goes
  for (const std::vector<Hit>& hits : found) {
    for (const Hit& hit : hits) ++next[hit.query + 1];
  }
  std::partial_sum(next.begin(), next.end(), next.begin());
  std::vector<Hit> all(next.back());
  for (const std::vector<Hit>& hits : found) {
    for (const Hit& hit : hits) all[next[hit.query]++] = hit;
  }
  if (peaks) return all;
  std::vector<Hit> best;
  for (const Hit& hit : all) {
    if (best.empty() || best.back().query != hit.query || best.back().span != hit.span) {
      best.push_back(hit);
    } else if (hit.cost < best.back().cost) {
      best.back() = hit;
    }
  }
  return best;
}

}  // namespace

std::vector<Hit> search(const std::vector<Stream>& streams, const std::vector<Span>& queries,
                        const std::vector<Span>& spans, const Options& options,
                        const Execution& execution) {
  const Target& target = find_target(execution.target);
  const Terms terms = checked_terms(streams, target);
  const std::vector<Piece> pieces = cut_pieces(spans, longest(queries), options);

  std::vector<Task> tasks;
  const int rows = terms.logs.empty() ? kTaskRows : kPosteriorTaskRows;
  const auto groups = runs(queries, rows, &Span::length);
  for (const auto& batch : runs(pieces, kTaskColumns, &Piece::frames)) {
    for (const auto& group : groups) {
      tasks.push_back({static_cast<int>(group.data() - queries.data()), group, batch});
    }
  }

  std::vector<std::vector<Hit>> found(tasks.size());
  run_tasks(
      tasks.size(), execution, [&] { return target.make_worker(terms); },
      [&](Worker& worker, size_t t) {
        // Each task checks its own frames, which spares a pass over the archive on one thread.
        for (const Stream& stream : streams) {
          for (const Piece& piece : tasks[t].pieces) {
            check_indices(stream.archive, {piece.first, piece.first + piece.frames});
          }
        }
        worker.search(tasks[t], options, found[t]);
      });
  return gather(found, queries.size(), options.peaks);
}

void scan(const Cells& cells, const Frames& frames, const std::vector<Span>& queries,
          const Execution& execution, float* out) {
  const Target& target = find_target(execution.target);
  const Stream stream{frames, {}, Distance::kCosine, 1, 0};
  const ByteTerm term = byte_term(stream, target.sums);
  const auto groups = runs(queries, kScanRows, &Span::length);
  // Paths reach past a task's own cells, and that work is done twice. It is kept to an eighth.
  const int64_t owned = std::max(kScanCells, 16 * longest(queries) / kCellFrames);
  const size_t batches = (cells.count + owned - 1) / owned;
  run_tasks(
      batches * groups.size(), execution, [&] { return target.make_scanner(term, cells); },
      [&](Scanner& scanner, size_t t) {
        const std::span<const Span> group = groups[t % groups.size()];
        const int64_t first = t / groups.size() * owned;
        float* costs = out + (group.data() - queries.data()) * cells.count;
        scanner.scan(group, {first, std::min(first + owned, cells.count)}, costs);
      });
}

void distances(const std::vector<Stream>& streams, const std::string& name, float* out) {
  const Target& target = find_target(name);
  const Terms terms = checked_terms(streams, target);
  for (const Stream& stream : streams) check_indices(stream.archive, {0, stream.archive.count});
  target.make_worker(terms)->distances(static_cast<int>(streams[0].queries.count),
                                       static_cast<int>(streams[0].archive.count), out);
}

std::vector<Step> warping_path(const float* matrix, int rows, int columns,
                               const std::string& target) {
  return find_target(target).warping_path(matrix, rows, columns);
}

}  // namespace qbe
