#pragma once

#include "state/outline.h"
#include "state/state.h"

namespace carbon::search {

/// Where in an object a word is, from the place that counts most. A short name says more about each of its words.
enum class Place : std::uint8_t {
  whole_name,
  short_name,
  long_name,
  tag,
  column,
  context,
  description,
  column_description
};
inline constexpr std::size_t place_count = 8;
inline constexpr EnumNames<Place, place_count> place_names{
    {"name", "name", "name", "tag", "column", "namespace or owner", "description", "column description"}};

/// A namespace, a table, a view, a foreign object or a user's document, as a search finds it.
class Document {
 public:
  /// `outline` is null for a namespace.
  Document(const catalog::State& state, ObjectId object, const catalog::Outline* outline);

  /// The word that only a filter on `tag`, `owner` or `tier` matches.
  static std::string filter_word(std::string_view field, std::string_view value);

  /// Whether the state has nothing new for it.
  bool is_current(const catalog::State& state) const;

  /// Calls `visit(word, place)` for each word, once, with its best place.
  void each_word(const auto& visit) const {
    for (std::string_view rest = words_; !rest.empty();) {
      const std::size_t end = rest.find('\0', 1);
      visit(rest.substr(1, end - 1), static_cast<Place>(rest.front()));
      rest.remove_prefix(end + 1);
    }
  }

  /// By name, which is how results of equal rank are ordered.
  static bool comes_before(const Document* a, const Document* b) {
    return std::tie(a->name_, a->id) < std::tie(b->name_, b->id);
  }

  ObjectId id;

 private:
  std::string words_;  ///< each as its place, its bytes and a NUL
  std::string name_;
  ObjectId parent_;
  std::int64_t outline_seq_ = 0;
  catalog::NamespacePtr space_;
  catalog::ForeignPtr foreign_;
  catalog::RegisteredPtr registered_;
  catalog::LabelsPtr labels_;
};

/// Whether it is a notebook or a dashboard that is not in the trash.
bool is_users_document(const catalog::State& state, ObjectId id);

}  // namespace carbon::search
