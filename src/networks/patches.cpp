#include "networks/patches.hpp"

namespace phaseline {
namespace {

/// One image inside a border of zeros.
template <class Real>
class Framed {
 public:
  Framed(const Wiring& wiring, Index values)
      : wiring_(wiring),
        channels_(values / wiring.places()),
        frame_(Batch<Real>::Zero((wiring.columns + wiring.size - 1) * channels_,
                                 wiring.rows + wiring.size - 1)) {}

  /// Each column is a row of the image.
  auto inside() {
    return frame_.block(wiring_.size / 2 * channels_, wiring_.size / 2, wiring_.columns * channels_,
                        wiring_.rows);
  }
  void clear() { frame_.setZero(); }

  /// Calls `visit` with each row of each window, and its counterpart in `windows`.
  void for_each_run(auto* windows, auto visit) {
    // Short runs of a known length are worth their own code.
    const Index run = wiring_.size * channels_;
    if (run == 6) return walk(windows, visit, std::integral_constant<Index, 6>());
    if (run == 12) return walk(windows, visit, std::integral_constant<Index, 12>());
    walk(windows, visit, run);
  }

 private:
  void walk(auto* windows, auto visit, auto run) {
    const Index stride = frame_.rows();
    for (Index row = 0; row < wiring_.rows; ++row) {
      for (Index line = 0; line < wiring_.size; ++line) {
        Real* source = frame_.data() + (row + line) * stride;
        auto* window = windows + (row * wiring_.columns * wiring_.size + line) * run;
        for (Index left = wiring_.columns; left > 0;
             --left, source += channels_, window += wiring_.size * run) {
          using Run = Eigen::Array<Real, fixed_length<decltype(run)>, 1>;
          visit(Eigen::Map<Run>(source, run),
                Eigen::Map<std::conditional_t<
                    std::is_const_v<std::remove_pointer_t<decltype(windows)>>, const Run, Run>>(
                    window, run));
        }
      }
    }
  }

  template <class Length>
  static constexpr int fixed_length =
      std::is_integral_v<Length> ? Eigen::Dynamic : static_cast<int>(Length{});

  Wiring wiring_;
  Index channels_;
  Batch<Real> frame_;
};

}  // namespace

template <class Real>
Batch<Real> patches(const Wiring& wiring, const Batch<Real>& images) {
  Batch<Real> windows(images.rows() * wiring.size * wiring.size, images.cols());
  Framed<Real> framed(wiring, images.rows());
  for (Index i = 0; i < images.cols(); ++i) {
    framed.inside() =
        Eigen::Map<const Batch<Real>>(&images(0, i), images.rows() / wiring.rows, wiring.rows);
    framed.for_each_run(&windows(0, i), [](const auto& image, auto window) { window = image; });
  }
  return windows;
}

template <class Real>
Batch<Real> add_patches(const Wiring& wiring, const Batch<Real>& windows) {
  Batch<Real> images(windows.rows() / (wiring.size * wiring.size), windows.cols());
  Framed<Real> framed(wiring, images.rows());
  for (Index i = 0; i < images.cols(); ++i) {
    framed.clear();
    framed.for_each_run(&windows(0, i), [](auto image, const auto& window) { image += window; });
    Eigen::Map<Batch<Real>>(&images(0, i), images.rows() / wiring.rows, wiring.rows) =
        framed.inside();
  }
  return images;
}

template Batch<float> patches(const Wiring&, const Batch<float>&);
template Batch<double> patches(const Wiring&, const Batch<double>&);
template Batch<float> add_patches(const Wiring&, const Batch<float>&);
template Batch<double> add_patches(const Wiring&, const Batch<double>&);

}  // namespace phaseline
