// Converts and checks arguments, and releases the GIL. qbe_py/matching/kernel.py is the only
// caller.
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <optional>

#include "search.h"

namespace py = pybind11;

namespace {

template <class T>
using Array = py::array_t<T, py::array::c_style>;
// Values, their dimensions if they are sparse, and the number of dimensions.
using FramesArgument = std::tuple<py::array, std::optional<py::array>, int>;
using StreamArgument = std::tuple<FramesArgument, FramesArgument, std::string, float, float>;

void require(bool condition, const char* message) {
  if (!condition) throw py::value_error(message);
}

template <class T>
const T* data_if(const py::array& array) {
  return py::isinstance<Array<T>>(array) ? static_cast<const T*>(array.data()) : nullptr;
}

qbe::Frames to_frames(const FramesArgument& argument) {
  const auto& [values, indices, dimensions] = argument;
  require(values.ndim() == 2 && values.size() > 0, "frames must be a matrix, and not empty");
  qbe::Frames frames{data_if<float>(values), data_if<int8_t>(values),           nullptr,
                     values.shape(0),        static_cast<int>(values.shape(1)), dimensions};
  require(frames.values || frames.bytes, "frames must be contiguous float32 or int8");
  if (!indices) {
    require(frames.width == dimensions, "dense frames must hold every dimension");
    return frames;
  }
  frames.indices = data_if<uint16_t>(*indices);
  require(frames.indices && frames.values && indices->size() == values.size() &&
              frames.width <= dimensions,
          "sparse frames need one uint16 index for each float32 value");
  return frames;
}

std::vector<qbe::Stream> to_streams(const std::vector<StreamArgument>& arguments) {
  static const std::map<std::string, qbe::Distance> kDistances{
      {"log_inner", qbe::Distance::kLogInner},
      {"cosine", qbe::Distance::kCosine},
      {"kl", qbe::Distance::kKl},
      {"symmetric_kl", qbe::Distance::kSymmetricKl},
      {"penalty", qbe::Distance::kPenalty}};
  require(!arguments.empty(), "there is no stream");
  std::vector<qbe::Stream> streams;
  for (const auto& [queries, archive, distance, weight, floor] : arguments) {
    require(kDistances.contains(distance), "unknown distance");
    require(floor >= 1e-37f, "the floor must be positive");
    streams.push_back(
        {to_frames(queries), to_frames(archive), kDistances.at(distance), weight, floor});
    const qbe::Stream &first = streams.front(), &last = streams.back();
    require(last.queries.dimensions == last.archive.dimensions,
            "queries and archive differ in dimensions");
    require(last.queries.count == first.queries.count && last.archive.count == first.archive.count,
            "streams differ in their number of frames");
  }
  return streams;
}

std::vector<qbe::Span> to_spans(const Array<int64_t>& bounds, int64_t frames) {
  require(bounds.ndim() == 2 && bounds.shape(1) == 2, "spans must have the shape (n, 2)");
  std::vector<qbe::Span> spans;
  for (py::ssize_t k = 0; k < bounds.shape(0); ++k) {
    const qbe::Span span{bounds.at(k, 0), bounds.at(k, 1)};
    require(0 <= span.begin && span.begin < span.end && span.end <= frames &&
                span.end - span.begin < (1 << 30),
            "a span is empty or lies outside the frames");
    spans.push_back(span);
  }
  return spans;
}

std::vector<qbe::Span> to_queries(const Array<int64_t>& bounds, int64_t frames) {
  const auto queries = to_spans(bounds, frames);
  for (size_t q = 1; q < queries.size(); ++q) {
    require(queries[q].begin == queries[q - 1].end, "queries must follow each other");
  }
  return queries;
}

// The array takes over the vector's memory, since a copy of millions of hits would be slow.
template <class T>
Array<T> to_array(std::vector<T> items) {
  auto* kept = new std::vector<T>(std::move(items));
  const py::capsule owner(kept, [](void* vector) { delete static_cast<std::vector<T>*>(vector); });
  return Array<T>(static_cast<py::ssize_t>(kept->size()), kept->data(), owner);
}

// Lets Ctrl-C through, taking the GIL at most ten times a second.
std::function<void()> signal_poll() {
  using Clock = std::chrono::steady_clock;
  return [last = Clock::now()]() mutable {
    if (Clock::now() - last < std::chrono::milliseconds(100)) return;
    last = Clock::now();
    py::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
  };
}

template <class Work>
auto without_gil(Work work) {
  py::gil_scoped_release release;
  return work();
}

Array<qbe::Hit> search(const std::vector<StreamArgument>& arguments, const Array<int64_t>& queries,
                       const Array<int64_t>& spans, const std::string& dtw, double band_share,
                       int band_frames, int step, bool peaks, const std::string& target,
                       int threads) {
  static const std::map<std::string, qbe::Dtw> kVariants{
      {"slope", qbe::Dtw::kSlope}, {"window", qbe::Dtw::kWindow}, {"whole", qbe::Dtw::kWhole}};
  require(kVariants.contains(dtw), "unknown DTW variant");
  require(band_share >= 0 && band_share <= 1 && band_frames >= 0 && threads >= 1 && step >= 1 &&
              (step == 1 || dtw == "window"),
          "the band, the step or the number of threads is out of range");
  const auto streams = to_streams(arguments);
  const auto query_spans = to_queries(queries, streams[0].queries.count);
  const auto archive_spans = to_spans(spans, streams[0].archive.count);
  const qbe::Options options{kVariants.at(dtw), band_share, band_frames, step, peaks};
  return to_array(without_gil([&] {
    return qbe::search(streams, query_spans, archive_spans, options,
                       {target, threads, signal_poll()});
  }));
}

Array<float> scan(const Array<int32_t>& words, const Array<int8_t>& bytes,
                  const Array<int64_t>& queries, const std::string& target, int threads) {
  require(words.ndim() == 3 && words.shape(2) == qbe::kCellFrames, "these are not packed cells");
  require(threads >= 1, "the number of threads is out of range");
  const qbe::Cells cells{words.data(), words.shape(0), static_cast<int>(words.shape(1) - 1)};
  require(bytes.ndim() == 2 && bytes.shape(1) == 4 * cells.depth,
          "queries and archive differ in dimensions");
  const qbe::Frames frames = to_frames({bytes, std::nullopt, 4 * cells.depth});
  const auto query_spans = to_queries(queries, frames.count);
  Array<float> out({queries.shape(0), words.shape(0)});
  without_gil([&, data = out.mutable_data()] {
    qbe::scan(cells, frames, query_spans, {target, threads, signal_poll()}, data);
  });
  return out;
}

Array<float> distances(const std::vector<StreamArgument>& arguments, const std::string& target) {
  const auto streams = to_streams(arguments);
  Array<float> out({streams[0].queries.count, streams[0].archive.count});
  without_gil([&, data = out.mutable_data()] { qbe::distances(streams, target, data); });
  return out;
}

Array<qbe::Step> warping_path(const Array<float>& matrix, const std::string& target) {
  require(matrix.ndim() == 2 && matrix.size() > 0, "distances must be a matrix, and not empty");
  const auto rows = static_cast<int>(matrix.shape(0)), columns = static_cast<int>(matrix.shape(1));
  return to_array(without_gil(
      [&, data = matrix.data()] { return qbe::warping_path(data, rows, columns, target); }));
}

Array<qbe::Hit> suppress(const Array<qbe::Hit>& array) {
  std::vector<qbe::Hit> hits(array.data(), array.data() + array.size());
  for (const qbe::Hit& hit : hits) require(0 <= hit.start && hit.start < hit.end, "a hit is empty");
  return to_array(without_gil([&] { return qbe::suppress(std::move(hits)); }));
}

}  // namespace

PYBIND11_MODULE(_kernel, module) {
  PYBIND11_NUMPY_DTYPE(qbe::Hit, query, span, start, end, cost);
  PYBIND11_NUMPY_DTYPE(qbe::Step, row, column);
  module.attr("CELL_FRAMES") = qbe::kCellFrames;
  module.attr("CELL_NORM") = qbe::kCellNorm;
  module.def("targets", &qbe::targets);
  module.def("search", &search);
  module.def("scan", &scan);
  module.def("distances", &distances);
  module.def("warping_path", &warping_path);
  module.def("suppress", &suppress);
}
