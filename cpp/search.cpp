// Cuts a search into tasks and runs them on threads. The cut depends on the data alone, and so do
// the results.
#include "search.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <stdexcept>
#include <thread>

#include "target.h"

namespace qbe {
namespace {

constexpr int kTaskRows = 2048;
constexpr int kTaskColumns = 768;
constexpr int kPieceFrames = 2048;

std::vector<const Target*> usable_targets() {
  std::vector<const Target*> usable;
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vnni")) {
    usable.push_back(&avx512::kTarget);
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    usable.push_back(&avx2::kTarget);
  }
#endif
  usable.push_back(&portable::kTarget);
  return usable;
}

const Target& find_target(const std::string& name) {
  for (const Target* target : usable_targets()) {
    if (name == target->name) return *target;
  }
  throw std::invalid_argument("this processor cannot run the target '" + name + "'");
}

std::vector<Piece> cut_pieces(const std::vector<Span>& spans, int longest_query,
                              const Options& options) {
  const int step = options.step;
  const int reach =
      longest_query + (options.dtw == Dtw::kSlope ? longest_query : options.band(longest_query));
  const int owned = (std::max(kPieceFrames, 4 * reach) / step + 1) * step;
  std::vector<Piece> pieces;
  for (size_t s = 0; s < spans.size(); ++s) {
    const int frames = static_cast<int>(spans[s].end - spans[s].begin);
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
    for (int64_t total = 0; end < items.size() && total < limit; ++end) total += size(items[end]);
    out.emplace_back(&items[begin], end - begin);
  }
  return out;
}

// Orders the tasks' hits by query, and keeps one hit a span unless peaks are wanted.
std::vector<Hit> gather(const std::vector<std::vector<Hit>>& found, size_t queries, bool peaks) {
  std::vector<std::vector<Hit>> by_query(queries);
  for (const std::vector<Hit>& hits : found) {
    for (const Hit& hit : hits) {
      std::vector<Hit>& list = by_query[hit.query];
      if (peaks || list.empty() || list.back().span != hit.span) {
        list.push_back(hit);
      } else if (hit.cost < list.back().cost) {
        list.back() = hit;
      }
    }
  }
  std::vector<Hit> all;
  for (const std::vector<Hit>& hits : by_query) all.insert(all.end(), hits.begin(), hits.end());
  return all;
}

}  // namespace

std::vector<std::string> targets() {
  std::vector<std::string> names;
  for (const Target* target : usable_targets()) names.emplace_back(target->name);
  return names;
}

std::vector<Hit> search(const std::vector<Stream>& streams, const std::vector<Span>& queries,
                        const std::vector<Span>& spans, const Options& options,
                        const Execution& execution) {
  const Target& target = find_target(execution.target);
  const Terms terms = make_terms(streams, target.has_byte_products);
  const auto length = [](const Span& span) { return static_cast<int>(span.end - span.begin); };
  int longest = 0;
  for (const Span& query : queries) longest = std::max(longest, length(query));
  const std::vector<Piece> pieces = cut_pieces(spans, longest, options);

  std::vector<Task> tasks;
  const auto groups = runs(queries, kTaskRows, length);
  for (const auto& batch : runs(pieces, kTaskColumns, [](const Piece& p) { return p.frames; })) {
    for (const auto& group : groups) {
      tasks.push_back({static_cast<int>(group.data() - queries.data()), group, batch});
    }
  }

  std::vector<std::vector<Hit>> found(tasks.size());
  std::atomic<size_t> next = 0;
  std::exception_ptr failure;
  const std::thread::id caller = std::this_thread::get_id();
  [[maybe_unused]] const int threads =
      static_cast<int>(std::clamp<size_t>(tasks.size(), 1, execution.threads));
#pragma omp parallel num_threads(threads)
  try {
    const std::unique_ptr<Worker> worker = target.make_worker(terms);
    for (size_t t = next++; t < tasks.size(); t = next++) {
      worker->search(tasks[t], options, found[t]);
      if (std::this_thread::get_id() == caller) execution.poll();
    }
  } catch (...) {
    next = tasks.size();
#pragma omp critical
    failure = std::current_exception();
  }
  if (failure) std::rethrow_exception(failure);
  return gather(found, queries.size(), options.peaks);
}

void distances(const std::vector<Stream>& streams, const std::string& name, float* out) {
  const Target& target = find_target(name);
  const Terms terms = make_terms(streams, target.has_byte_products);
  target.make_worker(terms)->distances(static_cast<int>(streams[0].queries.count),
                                       static_cast<int>(streams[0].archive.count), out);
}

std::vector<Cell> warping_path(const float* matrix, int rows, int columns,
                               const std::string& target) {
  return find_target(target).warping_path(matrix, rows, columns);
}

}  // namespace qbe
