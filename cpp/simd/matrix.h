// What the DTW variants read and write.
#pragma once

#include "vector.h"

// The distances from one query to one piece of the archive. Finite values of no meaning follow
// each row, so vector loads may run past its end.
//
// Where windows are `step` frames apart, frames are stored by their remainder modulo `step`, so
// that the same cell of neighbouring windows is again one vector.
struct Matrix {
  const float* data;
  size_t stride;
  int rows;
  int frames;
  int step = 1;

  const float* row(int i) const { return data + i * stride; }
  int windows() const { return (frames + step - 1) / step; }
  int position(int frame) const {
    return step == 1 ? frame : frame % step * windows() + frame / step;
  }
};

// For each start, in steps: the least mean distance of a path from it, and where that path ends.
struct Profile {
  const float* cost;
  const int32_t* end;
  int starts;  // those from which a path fits
};

// A mean must fall by more than float32's noise in a sum to count as better.
inline bool is_better(float mean, float than) { return than - mean > 2e-6f * (1 + std::abs(mean)); }
