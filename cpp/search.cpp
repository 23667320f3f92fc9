// Cuts a search into tasks and runs them on threads. The cut depends on the data alone, and so do
// the results.
#include "search.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <stdexcept>
#include <thread>

#include "target.h"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace qbe {
namespace {

constexpr int kTaskRows = 2048;
constexpr int kTaskColumns = 768;
constexpr int kPieceFrames = 2048;
constexpr int kScanRows = 32;
constexpr int kScanCells = 46;

#if defined(__x86_64__)
// Older compilers' __builtin_cpu_supports does not know it. Asked once: a virtual machine traps it.
bool has_avx_vnni() {
  static const bool has = [] {
    unsigned a, b, c, d;
    return __get_cpuid_count(7, 1, &a, &b, &c, &d) && (a & 1 << 4);
  }();
  return has;
}
#endif

std::vector<const Target*> usable_targets() {
  std::vector<const Target*> usable;
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vnni")) {
    usable.push_back(&avx512::kTarget);
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    if (has_avx_vnni()) usable.push_back(&avxvnni::kTarget);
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
  const Terms terms = make_terms(streams);
  const std::vector<Piece> pieces = cut_pieces(spans, longest(queries), options);

  std::vector<Task> tasks;
  const auto groups = runs(queries, kTaskRows, &Span::length);
  for (const auto& batch : runs(pieces, kTaskColumns, &Piece::frames)) {
    for (const auto& group : groups) {
      tasks.push_back({static_cast<int>(group.data() - queries.data()), group, batch});
    }
  }

  std::vector<std::vector<Hit>> found(tasks.size());
  run_tasks(
      tasks.size(), execution, [&] { return target.make_worker(terms); },
      [&](Worker& worker, size_t t) { worker.search(tasks[t], options, found[t]); });
  return gather(found, queries.size(), options.peaks);
}

void scan(const Cells& cells, const Frames& frames, const std::vector<Span>& queries,
          const Execution& execution, float* out) {
  const Target& target = find_target(execution.target);
  const Stream stream{frames, {}, Distance::kCosine, 1, 0};
  const ByteTerm term = byte_term(stream);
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
  const Terms terms = make_terms(streams);
  target.make_worker(terms)->distances(static_cast<int>(streams[0].queries.count),
                                       static_cast<int>(streams[0].archive.count), out);
}

std::vector<Step> warping_path(const float* matrix, int rows, int columns,
                               const std::string& target) {
  return find_target(target).warping_path(matrix, rows, columns);
}

}  // namespace qbe
