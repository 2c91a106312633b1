#include "loading/uploads.h"

#include "auth/view.h"
#include "base/text.h"
#include "database/mapping.h"

namespace carbon::loading {
namespace {

constexpr std::int64_t max_uploads = 2000;
/// For one of unknown size, room is claimed in such steps.
constexpr std::int64_t claim_step_bytes = 64 * mib;
/// One that has had no part for this long was left by a server that has gone.
constexpr std::int64_t silence_ms = 20LL * 60'000;

const database::Mapping<Upload>& uploads() {
  static const database::Mapping<Upload> mapping("uploads", 1,
                                                 {{"id", &Upload::id},
                                                  {"owner_id", &Upload::owner},
                                                  {"name", &Upload::name},
                                                  {"storage", &Upload::storage},
                                                  {"location", &Upload::location},
                                                  {"bytes", &Upload::bytes},
                                                  {"is_whole", &Upload::is_whole},
                                                  {"expires_ms", &Upload::expires_ms}});
  return mapping;
}

bool may_write_somewhere(const catalog::View& view) {
  std::vector<ObjectId> objects = view.granted_objects();
  objects.emplace_back();
  return std::ranges::any_of(objects, [&](ObjectId object) {
    const access::Decision decision = view.decide(view.state().target(object));
    const access::PrivilegeSet all = decision.held | decision.withheld.value_or({});
    return all.has(access::Privilege::table_write_data) || all.has(access::Privilege::table_create);
  });
}

Result<void> expire(const catalog::Context& context, Uuid id) {
  return context.catalog().database.write(
      {{"UPDATE uploads SET expires_ms = 0 WHERE tenant_id = $1 AND id = $2", {context.tenant().id, id}}});
}

Result<void> delete_expired(catalog::Catalog& catalog, const jobs::Lease& lease) {
  const std::string& storage = lease.job.key;
  CARBON_ASSIGN(const catalog::StatePtr platform, catalog.states.latest({}));
  const bool exists = platform->setup().address_of(storage) != nullptr;
  CARBON_ASSIGN(const storage::StorePtr store, exists ? catalog.stores.open(platform->setup(), storage) : nullptr);
  const database::Statement select{
      "SELECT tenant_id, id, location FROM uploads WHERE expires_ms <= $1 AND storage = $2 LIMIT 100",
      {catalog.clock.now_ms(), storage}};
  CARBON_ASSIGN(const database::Rows due, catalog.database.read(select));
  for (const database::Row& row : due) {
    if (store) CARBON_TRY(store->remove_all(row[2].text(), lease.guard()));
    CARBON_TRY(catalog.database.write({{uploads().erase_one, {row[0], row[1]}}}));
  }
  return {};
}

}  // namespace

Result<std::unique_ptr<Uploader>> Uploader::begin(const catalog::Context& context, const Options& options,
                                                  const std::string& name, std::optional<std::uint64_t> bytes) {
  CARBON_ASSIGN(const catalog::View view, context.view());
  if (!may_write_somewhere(view)) {
    context.note_refusal({}, access::Privilege::table_write_data);
    return forbidden("{} may not upload a file: it needs TABLE_CREATE or TABLE_WRITE_DATA somewhere",
                     context.caller().name);
  }
  if (name.empty() || name.size() > context.limits().max_name_bytes || printable(name) != name || name.contains('/'))
    return bad_request(
        "An upload needs its file's name, of at most {} bytes and without a slash or a control character",
        context.limits().max_name_bytes);
  CARBON_ASSIGN(storage::StorePtr store, context.store());
  const Uuid id = Uuid::random();
  const std::string location =
      concat(context.tenant().coordinates().results(context.address().bucket), "/upload-", id.hex());
  auto uploader = std::make_unique<Uploader>(
      context, options, std::move(store), Upload{id, context.caller().id(), name, context.tenant().storage, location});
  CARBON_TRY(uploader->claim(static_cast<std::int64_t>(std::min<std::uint64_t>(bytes.value_or(0), INT64_MAX))));
  return uploader;
}

Uploader::~Uploader() {
  std::ignore = await_part();
  // If that fails, it expires by its silence.
  if (!upload_.is_whole && upload_.expires_ms != 0) std::ignore = expire(context_, upload_.id);
}

Result<void> Uploader::claim(std::int64_t bytes) {
  return context_.change([&](catalog::Change& change) -> Result<void> {
    catalog::Draft& draft = change.draft();
    if (upload_.expires_ms != 0 && upload_.expires_ms <= draft.now_ms())
      return gone("The upload has stalled for too long");
    const database::Statement sum{
        "SELECT count(*), CAST(coalesce(sum(bytes), 0) AS BIGINT) FROM uploads WHERE tenant_id = $1 AND id <> $2 AND "
        "expires_ms > $3",
        {draft.tenant(), upload_.id, draft.now_ms()}};
    CARBON_ASSIGN(const database::Rows used, draft.transaction().run(sum));
    if (used[0][0].integer() >= max_uploads)
      return too_large("A tenant can have {} uploads; delete those that have been loaded", max_uploads);
    const std::int64_t room = options_.max_tenant_upload_bytes - used[0][1].integer();
    // A size that was announced must fit whole, and a step ahead only as far as it has been used.
    if ((received_ == 0 ? bytes : received_) > room) {
      return too_large("{} does not fit beside the tenant's other uploads: the limit max_tenant_upload_bytes is {}",
                       upload_.name, options_.max_tenant_upload_bytes);
    }
    upload_.bytes = std::min(bytes, room);
    upload_.expires_ms = draft.now_ms() + (upload_.is_whole ? options_.upload_seconds * 1000 : silence_ms);
    draft.write(uploads().store(draft.tenant(), upload_));
    return {};
  });
}

Result<void> Uploader::await_part() { return put_.valid() ? put_.get() : Result<void>(); }

Result<void> Uploader::put_part() {
  const bool is_due = upload_.expires_ms - context_.catalog().clock.now_ms() < silence_ms * 3 / 4;
  const bool is_beyond = received_ > upload_.bytes;
  if (is_beyond || is_due) CARBON_TRY(claim(is_beyond ? received_ + claim_step_bytes : upload_.bytes));
  CARBON_TRY(await_part());
  // The store's own put() may take half of the disk's reserve, which is there for commits.
  if (upload_.storage == storage::builtin_name)
    CARBON_TRY(context_.catalog().builtin_store->pending_files().check_room(filling_.size()));
  std::swap(filling_, putting_);
  filling_.clear();
  put_ = std::async(std::launch::async, [this, file = fmt::format("{}/{}", upload_.location, parts_++)] {
    return store_->put(file, putting_);
  });
  return {};
}

Result<void> Uploader::append(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::string_view piece = bytes.substr(0, part_bytes - filling_.size());
    filling_ += piece;
    received_ += std::ssize(piece);
    bytes.remove_prefix(piece.size());
    if (filling_.size() == part_bytes) CARBON_TRY(put_part());
  }
  return {};
}

Result<Upload> Uploader::finish() {
  if (!filling_.empty()) CARBON_TRY(put_part());
  CARBON_TRY(await_part());
  upload_.is_whole = true;
  const Result<void> stored = claim(received_);
  upload_.is_whole = stored.has_value();
  return stored.transform([&] { return upload_; });
}

Result<Upload> find_upload(const catalog::Context& context, std::string_view id) {
  CARBON_TRY(context.view());
  const database::Statement select{uploads().select_one, {context.tenant().id, Uuid::parse(id).value_or({})}};
  CARBON_ASSIGN(const std::optional<Upload> upload, uploads().read_one(context.catalog().database.read(select)));
  if (!upload || upload->owner != context.caller().id() || !upload->is_whole ||
      upload->expires_ms <= context.catalog().clock.now_ms())
    return not_found("You have no upload {}; it may have expired", id);
  return *upload;
}

Result<std::vector<Upload>> list_uploads(const catalog::Context& context) {
  CARBON_TRY(context.view());
  return uploads().read_all(context.catalog().database.read(
      {uploads().select(" AND owner_id = $2 AND is_whole = 1 AND expires_ms > $3 ORDER BY expires_ms"),
       {context.tenant().id, context.caller().id(), context.catalog().clock.now_ms()}}));
}

Result<void> delete_upload(const catalog::Context& context, std::string_view id) {
  CARBON_ASSIGN(const Upload upload, find_upload(context, id));
  return expire(context, upload.id);
}

void add_uploads(catalog::Catalog& catalog) {
  // A row stays until its files are deleted.
  catalog.registry.on_erase("tenant", "UPDATE uploads SET expires_ms = 0 WHERE tenant_id = $1 AND is_whole = 1");
  catalog.registry.on_erase(
      "subject", "UPDATE uploads SET expires_ms = 0 WHERE tenant_id = $1 AND owner_id = $2 AND is_whole = 1");
  catalog.jobs.add({.name = "uploads",
                    .run = [&catalog](jobs::Lease& lease) { return jobs::done(delete_expired(catalog, lease)); },
                    .finders = {jobs::Finder::each("storage", "uploads WHERE expires_ms <= $1")},
                    .max_running = 4,
                    .max_running_per_tenant = 4,
                    .needs_store = jobs::NeedsStore::named_by_key});
}

}  // namespace carbon::loading
