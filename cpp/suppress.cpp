#include <algorithm>
#include <span>

#include "search.h"

namespace qbe {
namespace {

// Trimming keeps both of two words said back to back, whose best paths often share a few frames.
void suppress_group(std::span<Hit> group, std::vector<Hit>& kept) {
  int first = group[0].start, last = group[0].end;
  for (const Hit& hit : group) first = std::min(first, hit.start), last = std::max(last, hit.end);
  std::vector<char> taken(last - first);
  std::sort(group.begin(), group.end(), [](const Hit& a, const Hit& b) {
    return a.cost != b.cost ? a.cost < b.cost : a.start < b.start;
  });
  const size_t before = kept.size();
  for (Hit hit : group) {
    const auto end = taken.begin() + (hit.end - first);
    const auto free_begin = std::find(taken.begin() + (hit.start - first), end, 0);
    const auto free_end = std::find(free_begin, end, 1);
    if (4 * (free_end - free_begin) < 3 * (hit.end - hit.start)) continue;
    std::fill(free_begin, free_end, 1);
    hit.start = first + static_cast<int>(free_begin - taken.begin());
    hit.end = first + static_cast<int>(free_end - taken.begin());
    kept.push_back(hit);
  }
  std::sort(kept.begin() + before, kept.end(),
            [](const Hit& a, const Hit& b) { return a.start < b.start; });
}

}  // namespace

std::vector<Hit> suppress(std::vector<Hit> hits) {
  std::vector<Hit> kept;
  for (auto begin = hits.begin(); begin != hits.end();) {
    const auto end = std::find_if(begin, hits.end(), [&](const Hit& hit) {
      return hit.query != begin->query || hit.span != begin->span;
    });
    suppress_group({begin, end}, kept);
    begin = end;
  }
  return kept;
}

}  // namespace qbe
