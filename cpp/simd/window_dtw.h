// Wang's Eq. 5, and segmental DTW: for each window, the least mean distance over the paths that
// start in its corner, keep within a band, and use the whole query. Each lane is one window.
//
// Dynamic programming minimises sums, not means. Dinkelbach's iteration closes the gap exactly:
// a path has a mean under m just when its sum of (d - m) is negative, so minimise that sum, take
// the path's mean as the next m, and repeat until nothing is negative.
#pragma once

#include "matrix.h"
#include "slope_dtw.h"
#include "unbanded_dtw.h"
#include "window_sweep.h"

class WindowDtw {
 public:
  // Solves every window or, given `best_only`, enough of them that the least cost is right.
  Profile run(const Matrix& d, int band, bool best_only) {
    const int shortest = std::max(1, d.rows - band);
    starts_ = d.frames < shortest ? 0 : (d.frames - shortest) / d.step + 1;
    float* cost = costs_.resize(round_up(starts_, kLanes));
    int32_t* end = ends_.resize(round_up(starts_, kLanes));
    if (starts_ == 0) return {cost, end, 0};
    sweep_.prepare(d, band);
    if (!best_only) {
      for (int window = 0; window < starts_; window += kLanes) solve_each(window);
    } else if (d.step == 1) {
      find_best_by_bounds(d);
    } else {
      find_best_in_turn(d, band);
    }
    return {cost, end, starts_};
  }

 private:
  // Records the least mean of each of a vector of windows.
  void solve_each(int window) {
    // The diagonal's mean is a guess, which may be too low. Each later one is a path's, and falls.
    WindowSweep::Paths paths = sweep_.run(window, sweep_.diagonal_means(window));
    for (bool falling = true; falling;) {
      const Vec mean = paths.mean < kInfinity ? paths.mean : Vec{};
      paths = sweep_.run(window, mean);
      falling = false;
      for (int lane = 0; lane < kLanes; ++lane) falling |= is_better(paths.mean[lane], mean[lane]);
    }
    store(costs_.data() + window, paths.mean);
    store(ends_.data() + window, paths.end);
  }

  // With a window at every frame: solves those that a pass with no band cannot rule out. Given a
  // good path to beat, that is nearly none.
  void find_best_by_bounds(const Matrix& d) {
    // Slope-limited paths are quick to find. These may linger on good cells, and cost a little
    // less.
    const float* guesses = slope_.costs(d);
    const int likely = place_of_least(guesses, starts_);
    begin_at(around(likely), guesses[likely] < kInfinity ? 0.85f * guesses[likely] : 0);
    solved_.clear();
    for (;;) {
      const float bounded = best_;
      float* bounds = unbanded_.least_sums(d, bounded);
      const auto rule_out = [&](int window) { store(bounds + window, splat(kInfinity)); };
      for (const int window : solved_) rule_out(window);
      for (;;) {
        const int hopeful = place_of_least(bounds, starts_);
        // A negative sum lowers the mean most when its path is as short as can be.
        if (!is_better(bounded + bounds[hopeful] / static_cast<float>(d.rows), best_)) return;
        if (best_ < bounded)
          break;  // New bounds cost less than the windows that they will rule out.
        solved_.push_back(around(hopeful));
        improve(solved_.back());
        rule_out(solved_.back());
      }
    }
  }

  // With fewer windows: tries each vector of them, the most likely first.
  void find_best_in_turn(const Matrix& d, int band) {
    float* guesses = costs_.data();
    for (int w = 0; w < starts_; w += kLanes) store(guesses + w, sweep_.diagonal_means(w));
    const int likely = place_of_least(guesses, std::max(1, starts_ - band / d.step));
    const int first = likely / kLanes * kLanes;
    begin_at(first, guesses[likely]);
    improve(first);
    for (int window = 0; window < starts_; window += kLanes) {
      if (window != first) improve(window);
    }
  }

  // The first window of a vector of them that has this one in its middle.
  int around(int window) const {
    return std::max(0, std::min(window - kLanes / 2, starts_ - kLanes));
  }

  // Forgets all costs, and finds a first path to beat.
  void begin_at(int window, float guess) {
    std::fill_n(costs_.data(), starts_, kInfinity);
    best_ = kInfinity;
    try_windows(window, guess);
  }

  // Goes on until no path in a vector of windows beats the best.
  void improve(int window) {
    while (try_windows(window, best_)) continue;
  }

  // One round of the iteration. Records the best path that it finds, if that is the best so far.
  bool try_windows(int window, float mean) {
    const WindowSweep::Paths paths = sweep_.run(window, splat(mean));
    const float found = least(paths.mean);
    if (!is_better(found, best_)) return false;
    int lane = 0;
    while (paths.mean[lane] != found) ++lane;
    costs_.data()[window + lane] = best_ = found;
    ends_.data()[window + lane] = paths.end[lane];
    return true;
  }

  int starts_ = 0;
  float best_ = 0;
  std::vector<int> solved_;
  Buffer<float> costs_;
  Buffer<int32_t> ends_;
  WindowSweep sweep_;
  SlopeDtw slope_;
  UnbandedDtw unbanded_;
};
