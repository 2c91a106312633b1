#pragma once

#include <deque>
#include <functional>
#include <map>

#include "search/document.h"

namespace carbon::search {

/// One tenant's documents by their words. Not safe to change while it is searched.
class Index {
 public:
  struct Query {
    std::vector<std::string> words;  ///< each must start a word of the document
    std::size_t limit = 0;
    std::function<bool(ObjectId)> is_shown;
    /// If set, nothing but these can be shown.
    std::optional<std::vector<ObjectId>> candidates;
  };

  struct Hit {
    ObjectId id;
    int score = 0;
    std::vector<Place> places;  ///< of the query's words
  };

  /// Null if absent.
  const Document* find(ObjectId id) const;
  /// The ids must be new.
  void add(std::vector<Document> documents);
  void erase(ObjectId id);

  /// The best, in order. Which they are, and their scores, depend only on the documents that are shown.
  std::vector<Hit> search(const Query& query) const;

 private:
  class Search;
  using Slot = std::uint32_t;                                              ///< a document's place in `documents_`
  using Postings = std::map<std::string, std::vector<Slot>, std::less<>>;  ///< each ordered by name

  bool comes_before(Slot a, Slot b) const { return Document::comes_before(&*documents_[a], &*documents_[b]); }

  std::deque<std::optional<Document>> documents_;
  std::vector<Slot> free_slots_;
  std::map<ObjectId, Slot> slots_;
  std::array<Postings, place_count> postings_;
};

}  // namespace carbon::search
