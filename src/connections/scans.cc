#include "connections/scans.h"

#include <algorithm>
#include <ranges>

#include "auth/restrictions.h"
#include "base/encoding.h"
#include "base/text.h"
#include "connections/select.h"
#include "connections/tables.h"

namespace carbon::connections {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t batch_bytes = 32 * kib;
constexpr std::size_t max_row_bytes = 64 * mib;

Result<std::vector<const Column*>> columns_for(const Shape& shape, const ScanRequest& request) {
  const std::string table = catalog::path_text(request.coordinate);
  std::vector<const Column*> columns;
  for (const auto& [name, type] : std::views::zip(request.columns, request.types)) {
    const auto found = std::ranges::find(shape.columns, name, &Column::name);
    if (found == shape.columns.end() || found->type_text() != type) {
      return unprocessable("The column {} of {} was changed while the statement ran; send it again", name, table);
    }
    if (found->type == Type::unsupported) {
      return unprocessable(
          "The column {} of {} has the type {}, which Carbon cannot read; leave it out, or cast it in a view there",
          name, table, found->origin_type);
    }
    columns.push_back(&*found);
  }
  return columns;
}

Failure unfit_value(const catalog::Path& coordinate, const Column& column, std::string_view value) {
  constexpr std::size_t max_shown_bytes = 60;
  const std::string shown =
      concat("the value ", printable(value.substr(0, max_shown_bytes)), value.size() > max_shown_bytes ? "..." : "");
  const std::string as_text = concat("; `carbon connection update ", coordinate.front(),
                                     " --numeric-as-string true` gives every digit as text");
  return unprocessable("The column {} of {} has {}, which no {} can hold; filter it out, or cast it in a view there{}",
                       column.name, catalog::path_text(coordinate),
                       column.type == Type::string ? "a character that is not in Unicode" : shown, column.type_text(),
                       column.has_no_precision ? as_text : "");
}

}  // namespace

std::optional<std::string> Scan::read() {
  std::optional<std::string> bytes = pipe_.read(250ms);
  // The pipe is written to in whole frames, so this never lands inside one.
  if (bytes && bytes->empty()) bytes->push_back(static_cast<char>(Frame::waiting));
  return bytes;
}

void Scan::abandon() {
  pipe_.close();
  const std::scoped_lock lock(mutex_);
  is_abandoned_ = true;
  if (origin_ != nullptr) origin_->interrupt();
}

Result<void> check_value(const catalog::Path& coordinate, const Column& column, std::string_view value) {
  return is_value_of(column, value) ? Result<void>() : unfit_value(coordinate, column, value);
}

Result<void> Scan::send_row(const ScanRequest& request, std::span<const Column* const> columns,
                            std::span<const Origin::Cell> cells) {
  frames_ += static_cast<char>(Frame::row);
  for (const auto& [column, cell] : std::views::zip(columns, cells)) {
    if (frames_.size() + cell.value_or("").size() > max_row_bytes)
      return unprocessable("A row of {} has more than {} bytes", catalog::path_text(request.coordinate), max_row_bytes);
    if (cell) CARBON_TRY(check_value(request.coordinate, *column, *cell));
    cell && column->is_hex ? append_field(frames_, from_hex(*cell).value_or("")) : append_field(frames_, cell);
  }
  if (frames_.size() >= batch_bytes && !pipe_.write(std::exchange(frames_, {}))) return gone("The scan was abandoned");
  return {};
}

Result<void> Scan::copy_rows(const Substitute::Feed& feed, const ScanRequest& request) {
  CARBON_ASSIGN(const std::vector<const Column*> columns, columns_for(feed.shape, request));
  std::vector<Origin::Cell> cells(columns.size());
  for (const Substitute::Row& row : feed.rows) {
    for (auto&& [column, cell] : std::views::zip(columns, cells))
      cell = row.at(static_cast<std::size_t>(column - feed.shape.columns.data()));
    CARBON_TRY(send_row(request, columns, cells));
  }
  send_end();
  return {};
}

Result<void> Scan::copy_rows(Origin& origin, const ScanRequest& request) {
  CARBON_ASSIGN(const Shape shape, lock_and_read_shape(origin, request.coordinate));
  CARBON_ASSIGN(const std::vector<const Column*> columns, columns_for(shape, request));
  const std::string table = catalog::path_text(request.coordinate);
  const std::optional<std::string> guard = origin.table_check() ? origin.still_named_sql(shape.table) : std::nullopt;
  bool has_rows = false;
  const auto copy_row = [&](std::span<const Origin::Cell> cells) -> Result<void> {
    has_rows = true;
    if (cells.size() < columns.size()) return unprocessable("{} gave a row with too few columns", table);
    return send_row(request, columns, cells);
  };
  CARBON_TRY(origin.run(select_sql(origin, shape, columns, request.filter, guard), copy_row));
  // If the name has come to lead elsewhere, the guard has admitted no row.
  if (guard && !has_rows) {
    CARBON_ASSIGN(const Shape now, read_shape(origin, request.coordinate));
    if (now.table.identity != shape.table.identity)
      return unprocessable("{} was replaced while the statement ran; send it again", table);
  }
  send_end();
  return {};
}

void Scan::produce(Origin::Login login, const ScanRequest& request) {
  const auto use = [&](Origin* origin) {
    const std::scoped_lock lock(mutex_);
    origin_ = origin;
    return !is_abandoned_;
  };
  std::unique_ptr<Origin> origin;
  const Result<void> outcome = without_exceptions([&] -> Result<void> {
    if (!use(nullptr)) return {};
    if (const auto* feed = request.substitute ? request.substitute->feed_of(request.coordinate) : nullptr)
      return copy_rows(*feed, request);
    CARBON_ASSIGN(origin, Origin::open(std::move(login)));
    return use(origin.get()) ? copy_rows(*origin, request) : Result<void>();
  });
  use(nullptr);
  if (!outcome) {
    std::string frame(1, static_cast<char>(Frame::failure));
    append_field(frame, failed_with(outcome, ErrorKind::unavailable) ? "unavailable" : "unprocessable");
    append_field(frame, request.is_restricted
                            ? concat(catalog::path_text(request.coordinate),
                                     " cannot be read. One whom no policy restricts there is told why")
                            : outcome.error().message);
    pipe_.write(frame);
  }
  pipe_.close();
}

Result<std::shared_ptr<Scan>> Scans::start(const catalog::Context& context, ScanRequest request) {
  if (request.columns.size() != request.types.size()) return bad_request("A scan has a type for each column");
  CARBON_ASSIGN(const catalog::View view, context.view());
  CARBON_ASSIGN(Origin::Login login, authorize(view, request.coordinate, access::Privilege::table_read_data));
  login.use = Origin::Use::scan;
  request.substitute = substitute_of(context.caller().operation);
  if (request.substitute) request.substitute->adjust(login);
  const ObjectId table = view.nearest_foreign(request.coordinate)->id;
  request.is_restricted = view.is_restricted(table);
  if (request.is_restricted) CARBON_TRY(catalog::check_applied(view, table));
  auto scan = std::make_shared<Scan>();
  const auto produce = [scan, given = std::move(login), asked = std::move(request)] { scan->produce(given, asked); };
  if (!pool_.submit(context.tenant().id.hex(), produce))
    return unavailable("The tenant has too many scans of foreign tables waiting");
  return scan;
}

void Scans::set_substitute(OperationId statement, SubstitutePtr substitute) {
  const std::scoped_lock lock(mutex_);
  substitutes_.erase(statement);
  if (substitute) substitutes_.emplace(statement, std::move(substitute));
}

SubstitutePtr Scans::substitute_of(OperationId statement) {
  const std::scoped_lock lock(mutex_);
  const auto found = substitutes_.find(statement);
  return found != substitutes_.end() ? found->second : nullptr;
}

}  // namespace carbon::connections
