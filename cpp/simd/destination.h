// Distances are computed from many query frames to one tile of archive frames at a time. The tile
// is transposed, so that each lane is an archive frame and each query value costs one multiply-add
// a vector. Each kind of term has a class with `kColumns`, `load_frames` and `compute`.
#pragma once

#include "vector.h"

// Dense products keep this block of sums in half of the registers. SSE2 is slow to spread a value
// over the lanes, so it takes fewer rows.
constexpr int kRowsAtOnce = kLanes == 4 && kRegisters == 16 ? 2 : 4;
constexpr int kTileVectors = kRegisters / 2 / kRowsAtOnce;
static_assert(kRowsAtOnce <= kSpareRows);

// Calls visit(row, vector) for each sum of the block. Unless it is unrolled, they go to memory.
template <class Visit>
[[gnu::always_inline]] inline void each_in_block(Visit visit) {
#pragma GCC unroll 4
  for (int row = 0; row < kRowsAtOnce; ++row) {
#pragma GCC unroll 4
    for (int vector = 0; vector < kTileVectors; ++vector) visit(row, vector);
  }
}

// An odd number of cache lines in a row of distances spreads a column over all of the cache's sets.
constexpr size_t row_stride(int columns) { return round_up(columns, 32) + 16; }

// Where one term's share of a tile's distances goes: the first term writes, the others add.
struct Destination {
  float* data;
  size_t stride;
  int64_t first_row;
  int rows;
  bool add;

  void put(int row, int vector, Vec distance) const {
    float* at = data + row * stride + vector * kLanes;
    __builtin_prefetch(at + 4 * stride, 1);
    store(at, add ? load(at) + distance : distance);
  }
};
