#include "solvers/active_set/householder_qr.hpp"

#include <lapacke.h>

namespace phaseline {
namespace {

constexpr Index panel_width = 32;

lapack_int narrow(Index size) { return static_cast<lapack_int>(size); }

}  // namespace

HouseholderQr::HouseholderQr(Eigen::MatrixXd matrix)
    : factors_(std::move(matrix)),
      panels_(std::min(panel_width, factors_.cols()), factors_.cols()) {
  if (factors_.size() == 0) return;
  Eigen::VectorXd work(panels_.size());
  LAPACKE_dgeqrt_work(LAPACK_COL_MAJOR, narrow(factors_.rows()), narrow(factors_.cols()),
                      narrow(panels_.rows()), factors_.data(), narrow(factors_.rows()),
                      panels_.data(), narrow(panels_.rows()), work.data());
}

void HouseholderQr::apply(char transposition, Block& block) const {
  if (factors_.size() == 0 || block.size() == 0) return;
  Eigen::VectorXd work(panels_.rows() * block.cols());
  LAPACKE_dgemqrt_work(LAPACK_COL_MAJOR, 'L', transposition, narrow(block.rows()),
                       narrow(block.cols()), narrow(factors_.cols()), narrow(panels_.rows()),
                       factors_.data(), narrow(factors_.rows()), panels_.data(),
                       narrow(panels_.rows()), block.data(), narrow(block.outerStride()),
                       work.data());
}

}  // namespace phaseline
