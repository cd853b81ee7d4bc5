// Kernels that no command times alone. main.py sets them beside their peers.
#include <benchmark/benchmark.h>

#include <cblas.h>
#include <fftw3.h>
#include <unistd.h>
#include <thread>

#include "core/runtime.hpp"
#include "operators/ensemble.hpp"
#include "sweep/messages.hpp"
#include "sweep/store.hpp"
#include "sweep/study.hpp"

namespace phaseline {
namespace {

void normal_entries(benchmark::State& state) {
  const Buffer entries(state.range(0));
  for (Index draw = 0; state.KeepRunning(); ++draw) {
    Stream(1).fork(draw).normal(0, entries.span());
    benchmark::ClobberMemory();
  }
}
BENCHMARK(normal_entries)->Arg(20'000)->Arg(20'000'000);

/// What the coordinator does for a report of so many records, with its answer, and both messages.
void request(benchmark::State& state) {
  Settings settings;
  for (int key = 0; key < 20; ++key) settings.set(fmt::format("section.key_{}", key), 0.1 * key);
  const std::string report =
      encode(Report{std::vector(state.range(0), Record{Status::ok, std::vector(6, 1.0)})});
  Trials trials(6);
  trials.extend(state.range(0));
  // Messages to itself would wait for their receiver.
  const auto pass = [](const std::string& bytes) {
    std::string received(bytes.size(), 0);
    MPI_Sendrecv(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, 0, 0, received.data(),
                 static_cast<int>(bytes.size()), MPI_BYTE, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    return received;
  };
  while (state.KeepRunning()) {
    for (Index trial = 0; const Record& record : decode_report(pass(report)).records)
      trials.set(trial++, record);
    pass(encode(Assignment{{{{0, {0, 1}}, {{0, settings.serialize()}}}}}));
    std::this_thread::sleep_for(std::chrono::microseconds(20));  // one wait for a send, as over TCP
  }
}
BENCHMARK(request)->Arg(1)->Arg(10'001);

void sgemm(benchmark::State& state) {
  const auto n = static_cast<int>(state.range(0));
  const std::vector<float> a(state.range(0) * n, 1);
  std::vector<float> product(a.size());
  while (state.KeepRunning()) {
    cblas_sgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a.data(), n, a.data(), n, 0,
                product.data(), n);
  }
}
BENCHMARK(sgemm)->Arg(1024);

/// Summarises and stores a whole result of so many rows, as the first rank does.
void store_rows(benchmark::State& state) {
  const std::filesystem::path folder =
      std::filesystem::temp_directory_path() / fmt::format("phaseline-{}", getpid());
  const Study study =
      read_study("/dev/null",
                 {parse_override("--experiment=recovery"), parse_override("--problem.N=2"),
                  parse_override("--problem.m=1"), parse_override("--problem.k=1")},
                 std::nullopt);
  Ledger ledger;
  Ledger::Point& point = ledger[ledger.find_or_add(study.points.front().settings)];
  point.trials.extend(point.planned = state.range(0));
  Record record{Status::ok, std::vector<double>(point.columns.size())};
  for (Index trial = 0; trial < point.planned; ++trial) {
    Stream(1).normal(trial * std::ssize(record.values), record.values);
    point.trials.set(trial, record);
  }
  for (Store store(folder / "result.h5"); state.KeepRunning();) store.merge(ledger);
  remove_all(folder);
}
BENCHMARK(store_rows)->Arg(4'000'000);

/// One product each way with half of the rows, for N = 2^argument.
void products(benchmark::State& state, const char* name, int dimensions) {
  const Index N = Index{1} << state.range(0);
  Settings settings;
  settings.set("operator.name", name);
  settings.set("problem.N", N);
  settings.set("problem.m", N / 2);
  if (dimensions == 2)
    settings.set("problem.shape", fmt::format("{0}x{0}", Index{1} << state.range(0) / 2));
  const auto ensemble = ensembles().make(settings);
  const Operator& A = ensemble->draw(Communicator::self(), Stream(1));
  Vector x = gaussian(A.domain(), Stream(2));
  Vector y(A.range());
  while (state.KeepRunning()) {
    A.apply(x, y);
    A.adjoint(y, x);
  }
}
BENCHMARK_CAPTURE(products, dct, "dct", 1)->DenseRange(12, 24, 4);
BENCHMARK_CAPTURE(products, dct_2d, "dct", 2)->DenseRange(12, 24, 4);
BENCHMARK_CAPTURE(products, fourier, "fourier", 1)->DenseRange(12, 24, 4);
BENCHMARK_CAPTURE(products, hadamard, "hadamard", 1)->DenseRange(12, 24, 4);

/// FFTW's own DCT and its inverse, with measured plans.
void fftw_dct(benchmark::State& state) {
  const int N = 1 << state.range(0);
  const Buffer x(N);
  const Buffer y(N);
  static fftw_plan forward = fftw_plan_r2r_1d(N, x.data(), y.data(), FFTW_REDFT10, FFTW_MEASURE);
  static fftw_plan backward = fftw_plan_r2r_1d(N, y.data(), x.data(), FFTW_REDFT01, FFTW_MEASURE);
  const Buffer back(N);
  Stream(1).normal(0, x.span());
  while (state.KeepRunning()) {
    fftw_execute_r2r(forward, x.data(), y.data());
    fftw_execute_r2r(backward, y.data(), back.data());
  }
}
BENCHMARK(fftw_dct)->Arg(20);

}  // namespace
}  // namespace phaseline

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  const phaseline::Runtime runtime;
  benchmark::RunSpecifiedBenchmarks();
}
