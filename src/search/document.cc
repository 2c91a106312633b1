#include "search/document.h"

#include <algorithm>
#include <ranges>

#include "auth/object_name.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/words.h"

namespace carbon::search {
namespace {

/// A comment is the client's, and could be as long as a request.
constexpr std::size_t max_indexed_bytes = 16 * kib;

class Words {
 public:
  void add(std::string word, Place place) {
    Place& best = places_.try_emplace(std::move(word), place).first->second;
    best = std::min(best, place);
  }

  void add_text(std::string_view text, Place place) {
    text = text.substr(0, max_indexed_bytes);
    for (std::string& word : words_in(text)) add(std::move(word), place);
    if (const std::string spaced = with_humps_apart(text); spaced.size() > text.size()) {
      for (std::string& word : words_in(spaced)) add(std::move(word), place);
    }
  }

  void add_tags(const std::vector<std::string>& tags) {
    for (const std::string& tag : tags) {
      add_text(tag, Place::tag);
      add(Document::filter_word("tag", tag), Place::tag);
    }
  }

  void add_columns(std::span<const iceberg::Field> fields, const catalog::Labels& labels, bool are_named) {
    for (const iceberg::Field& field : fields) {
      if (are_named) add_text(field.name, Place::column);
      add_text(field.doc.value_or(""), Place::column_description);
      if (const auto said = labels.columns.find(field.id); said != labels.columns.end()) {
        add_text(said->second.description, Place::column_description);
        add_tags(said->second.tags);
      }
      add_columns(field.type.fields, labels, field.type.kind == iceberg::TypeKind::structure);
    }
  }

  std::string packed() const {
    std::string bytes;
    for (const auto& [word, place] : places_) bytes.append(1, static_cast<char>(place)).append(word).push_back('\0');
    bytes.shrink_to_fit();
    return bytes;
  }

 private:
  std::map<std::string, Place> places_;
};

}  // namespace

Document::Document(const catalog::State& state, ObjectId object, const catalog::Outline* outline)
    : id(object),
      space_(state.space(object)),
      foreign_(state.foreign(object)),
      registered_(state.registered(object)),
      labels_(state.labels(object)) {
  Words words;
  if (space_) {
    name_ = space_->name;
    parent_ = space_->parent;
    const auto comment = space_->properties.find("comment");
    if (comment != space_->properties.end()) words.add_text(comment->second, Place::description);
  } else if (foreign_) {
    name_ = foreign_->name;
    parent_ = foreign_->parent;
  } else if (registered_) {
    name_ = registered_->name;
  } else {
    const catalog::TablePtr table = state.table(id);
    name_ = table->name;
    parent_ = table->parent;
    outline_seq_ = table->facts.outline_seq;
  }
  if (outline != nullptr) {
    words.add_text(outline->comment, Place::description);
    words.add_columns(outline->schema.fields, *labels_, true);
  }
  const std::size_t length = std::clamp<std::size_t>(words_in(with_humps_apart(name_)).size(), 1, 3);
  words.add_text(name_, static_cast<Place>(length - 1));
  for (const std::string& level : foreign_ ? state.coordinate_of(parent_) : state.path_of(parent_))
    words.add_text(level, Place::context);
  words.add_text(labels_->description, Place::description);
  words.add_tags(labels_->tags);
  for (const std::string& owner : labels_->owners) {
    words.add_text(owner, Place::context);
    words.add(filter_word("owner", owner), Place::tag);
  }
  if (labels_->tier) words.add(filter_word("tier", catalog::tier_names[*labels_->tier]), Place::tag);
  words_ = words.packed();
}

std::string Document::filter_word(std::string_view field, std::string_view value) {
  // No word starts with a space, and no value has a line feed, so it is nobody's prefix.
  return concat(" ", field, " ", printable(folded(trim(value))), "\n");
}

bool Document::is_current(const catalog::State& state) const {
  if (state.labels(id) != labels_) return false;
  if (space_) return state.space(id) == space_;
  if (foreign_) return state.foreign(id) == foreign_;
  if (registered_) return state.registered(id) == registered_;
  const catalog::TablePtr table = state.table(id);
  return table && table->stage == catalog::Stage::live && table->name == name_ && table->parent == parent_ &&
         table->facts.outline_seq == outline_seq_;
}

bool is_users_document(const catalog::State& state, ObjectId id) {
  const catalog::RegisteredPtr found = state.registered(id);
  return found && found->kind->name == catalog::document_kind_name && !found->is_dropped;
}

}  // namespace carbon::search
