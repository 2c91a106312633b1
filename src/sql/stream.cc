#include "sql/stream.h"

namespace carbon::sql {
namespace {

constexpr std::size_t max_waiting_chunks = 2;
constexpr std::chrono::seconds reader_patience(2);

}  // namespace

std::shared_ptr<Stream> Stream::for_step() const {
  auto step = std::make_shared<Stream>();
  step->shared_ = shared_;
  return step;
}

void Stream::put(Piece piece) {
  const std::scoped_lock lock(shared_->mutex);
  shared_->has_stored = shared_->has_stored || std::holds_alternative<StoredRows>(piece);
  pieces_.push_back(std::move(piece));
  shared_->changed.notify_all();
}

bool Stream::offer(std::string& chunk) {
  std::unique_lock lock(shared_->mutex);
  const auto can_go_on = [&] { return chunks_ < max_waiting_chunks || reader_ != Reader::keeps_up || shared_->ending; };
  if (!shared_->changed.wait_for(lock, reader_patience, can_go_on)) reader_ = Reader::is_behind;
  if (reader_ == Reader::has_left || shared_->ending) return true;
  if (chunks_ == max_waiting_chunks) return false;
  ++chunks_;
  pieces_.emplace_back(Rows{std::move(chunk)});
  shared_->changed.notify_all();
  return true;
}

void Stream::end(Ending ending) {
  const std::scoped_lock lock(shared_->mutex);
  shared_->ending = shared_->ending.value_or(ending);
  shared_->changed.notify_all();
}

std::optional<Stream::Piece> Stream::take(std::chrono::milliseconds timeout) {
  std::unique_lock lock(shared_->mutex);
  shared_->changed.wait_for(lock, timeout, [&] { return !pieces_.empty() || shared_->ending; });
  if (pieces_.empty()) return shared_->ending;
  Piece piece = std::move(pieces_.front());
  pieces_.pop_front();
  if (std::holds_alternative<Rows>(piece) && chunks_-- == max_waiting_chunks) shared_->changed.notify_all();
  return piece;
}

void Stream::stop_waiting() {
  const std::scoped_lock lock(shared_->mutex);
  reader_ = std::max(reader_, Reader::is_behind);
  shared_->changed.notify_all();
}

void Stream::drop_rows() {
  const std::scoped_lock lock(shared_->mutex);
  reader_ = Reader::has_left;
  std::erase_if(pieces_, [](const Piece& piece) { return !std::holds_alternative<Ending>(piece); });
  chunks_ = 0;
  shared_->changed.notify_all();
}

bool Stream::await_end(std::chrono::milliseconds timeout) const {
  std::unique_lock lock(shared_->mutex);
  return shared_->changed.wait_for(lock, timeout, [&] { return shared_->ending.has_value(); });
}

bool Stream::has_stored() const {
  const std::scoped_lock lock(shared_->mutex);
  return shared_->has_stored;
}

}  // namespace carbon::sql
