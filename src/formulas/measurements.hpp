#pragma once

#include "core/table.hpp"

namespace phaseline {

/// The m at which each of three arguments gives basis pursuit, with Gaussian A, an even chance of
/// recovering a real k-sparse signal: m_covering, m_width and m_coherence.
Row predicted_measurements(double N, double k);

/// Donoho, Elad and Temlyakov (2006): for unit columns, BPDN errs by at most this times
/// eta + epsilon. NaN unless k < (1 + 1/coherence)/4.
double coherence_factor(double coherence, double k);

/// Welch (1974): no m by N matrix has a lower coherence.
double least_coherence(double N, double m);

}  // namespace phaseline
