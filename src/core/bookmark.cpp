#include "core/bookmark.hpp"

#include <array>
#include "core/stop.hpp"

namespace phaseline {

void State::keep_optional(std::optional<Vector>& vector, const Space& space) {
  bool exists = vector.has_value();
  keep(exists);
  if (!exists) return vector.reset();
  keep(vector ? *vector : vector.emplace(space));
}

Resumable::Resumable(Bookmark* bookmark, Communicator group, Listing listing)
    : bookmark_(listing ? bookmark : nullptr),
      group_(std::move(group)),
      listing_(std::move(listing)) {
  if (bookmark_ != nullptr) bookmark_->load(listing_);
}

Resumable::~Resumable() {
  if (bookmark_ != nullptr) defer_stops(false);
}

void Resumable::between_steps() {
  if (bookmark_ == nullptr) return throw_if_stopped(group_);
  const Bookmark::Need need = bookmark_->need();
  std::array votes{stop_requested() ? 1.0 : 0.0, need >= Bookmark::Need::on_a_stop ? 1.0 : 0.0,
                   need == Bookmark::Need::now ? 1.0 : 0.0};
  group_.sum(votes);
  const auto [stops, is_worth_saving, is_due] = votes;
  defer_stops(is_worth_saving > 0);
  if (is_due > 0 || (stops > 0 && is_worth_saving > 0)) bookmark_->save(listing_);
  if (stops > 0) throw Stopped();
}

}  // namespace phaseline
