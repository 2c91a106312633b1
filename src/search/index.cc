#include "search/index.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

namespace carbon::search {
namespace {

/// How a word of the query meets a word of a document.
struct Match {
  Place place;
  bool is_whole;

  /// No two are equal, which the order of results rests on.
  constexpr int score() const {
    constexpr std::array<int, place_count> weights{25, 23, 22, 14, 10, 7, 5, 2};
    return weights.at(std::to_underlying(place)) * (is_whole ? 3 : 2);
  }
};

constexpr auto best_first = [] {
  std::array<Match, 2 * place_count> all{};
  for (std::size_t at = 0; at < all.size(); ++at) all.at(at) = {static_cast<Place>(at / 2), at % 2 == 0};
  std::ranges::sort(all, std::greater(), &Match::score);
  return all;
}();

struct Ranked {
  int score = 0;
  int lead_score = 0;
  std::string_view lead_word;
  const Document* document = nullptr;

  /// Among equal scores it is the order in which a walk along the leading word meets them.
  bool operator<(const Ranked& other) const {
    const auto key = [](const Ranked& of) { return std::tuple(-of.score, -of.lead_score, of.lead_word); };
    return key(*this) != key(other) ? key(*this) < key(other) : Document::comes_before(document, other.document);
  }
};

/// The best, with the document's word.
std::optional<std::pair<Match, std::string_view>> match_in(const Document& document, std::string_view wanted) {
  std::optional<std::pair<Match, std::string_view>> best;
  document.each_word([&](std::string_view word, Place place) {
    if (!word.starts_with(wanted)) return;
    const Match match{place, word.size() == wanted.size()};
    if (!best || match.score() > best->first.score()) best = {match, word};
  });
  return best;
}

}  // namespace

/// Walks the documents of the leading word from its best matches down, and stops once none that is left could enter
/// the results. So a common word costs no more than a rare one.
class Index::Search {
 public:
  Search(const Index& index, const Query& query)
      : index_(index), query_(query), lead_(*std::ranges::max_element(query.words, {}, &std::string::size)) {}

  std::vector<Hit> run() {
    if (query_.candidates) {
      for (const ObjectId id : *query_.candidates) consider(index_.find(id));
    } else {
      walk();
    }
    std::vector<Hit> hits;
    for (const Ranked& ranked : best_) {
      hits.push_back({ranked.document->id, ranked.score});
      for (const std::string& word : query_.words)
        hits.back().places.push_back(match_in(*ranked.document, word).value().first.place);
    }
    return hits;
  }

 private:
  /// Calls `visit(slot)`, with `word_` set, until it gives false.
  void each_with(std::string_view wanted, Match match, const auto& visit) {
    const Postings& postings = index_.postings_.at(std::to_underlying(match.place));
    for (auto at = match.is_whole ? postings.lower_bound(wanted) : postings.upper_bound(wanted);
         at != postings.end() && (match.is_whole ? at->first == wanted : at->first.starts_with(wanted)); ++at) {
      word_ = at->first;
      if (!std::ranges::all_of(at->second, visit)) return;
    }
  }

  /// What the other words give a document. They are tallied from the postings alone, since reading a document costs a
  /// hundred times as much.
  struct Tally {
    std::uint16_t words = 0;  ///< how many it has, in the query's order and with no gap
    std::uint16_t score = 0;
  };

  /// Gives the highest score of a document that has them all; nothing if none has.
  std::optional<int> tally_other_words(std::vector<Tally>& tallies) {
    int most = 0;
    std::uint16_t done = 0;
    for (const std::string& word : query_.words) {
      if (&word == &lead_) continue;
      tallies.resize(index_.documents_.size());
      most = 0;
      for (const Match& match : best_first) {
        each_with(word, match, [&most, all = std::span(tallies), done, score = match.score()](Slot slot) {
          if (Tally& tally = all[slot]; tally.words == done) {
            tally = {static_cast<std::uint16_t>(done + 1), static_cast<std::uint16_t>(tally.score + score)};
            most = std::max<int>(most, tally.score);
          }
          return true;
        });
      }
      if (most == 0) return std::nullopt;
      ++done;
    }
    return most;
  }

  void walk() {
    std::vector<Tally> tallies;
    const std::optional<int> most = tally_other_words(tallies);
    if (!most) return;
    const std::size_t others = query_.words.size() - 1;
    for (const Match& match : best_first) {
      each_with(lead_, match, [&](Slot slot) {
        const Tally tally = others == 0 ? Tally() : tallies[slot];
        if (tally.words != others) return true;
        const Document* document = &*index_.documents_[slot];
        const auto would_enter = [&](int from_others) {
          return best_.size() < query_.limit ||
                 Ranked{match.score() + from_others, match.score(), word_, document} < *best_.rbegin();
        };
        if (would_enter(tally.score)) consider(document);
        return would_enter(*most);
      });
    }
  }

  void consider(const Document* document) {
    if (document == nullptr) return;
    Ranked ranked{.document = document};
    for (const std::string& word : query_.words) {
      const auto found = match_in(*document, word);
      if (!found) return;
      ranked.score += found->first.score();
      if (&word == &lead_)
        std::tie(ranked.lead_score, ranked.lead_word) = std::pair(found->first.score(), found->second);
    }
    if ((best_.size() == query_.limit && !(ranked < *best_.rbegin())) || !query_.is_shown(document->id)) return;
    best_.insert(ranked);
    if (best_.size() > query_.limit) best_.erase(std::prev(best_.end()));
  }

  const Index& index_;
  const Query& query_;
  const std::string& lead_;  ///< the longest; the choice must not depend on the documents
  std::string_view word_;
  std::set<Ranked> best_;
};

const Document* Index::find(ObjectId id) const {
  const auto found = slots_.find(id);
  return found != slots_.end() ? &*documents_[found->second] : nullptr;
}

void Index::add(std::vector<Document> documents) {
  std::ranges::sort(documents, Document::comes_before, [](const Document& document) { return &document; });
  const auto by_name = std::bind_front(&Index::comes_before, this);
  for (Document& document : documents) {
    if (free_slots_.empty()) {
      free_slots_.push_back(static_cast<Slot>(documents_.size()));
      documents_.emplace_back();
    }
    const Slot slot = free_slots_.back();
    free_slots_.pop_back();
    slots_.emplace(document.id, slot);
    documents_[slot].emplace(std::move(document)).each_word([&](std::string_view word, Place place) {
      std::vector<Slot>& list = postings_.at(std::to_underlying(place))[std::string(word)];
      const bool is_last = list.empty() || by_name(list.back(), slot);
      list.insert(is_last ? list.end() : std::ranges::lower_bound(list, slot, by_name), slot);
    });
  }
}

void Index::erase(ObjectId id) {
  const auto found = slots_.find(id);
  if (found == slots_.end()) return;
  const Slot slot = found->second;
  documents_[slot]->each_word([&](std::string_view word, Place place) {
    Postings& postings = postings_.at(std::to_underlying(place));
    const auto list = postings.find(word);
    list->second.erase(std::ranges::lower_bound(list->second, slot, std::bind_front(&Index::comes_before, this)));
    if (list->second.empty()) postings.erase(list);
  });
  documents_[slot].reset();
  free_slots_.push_back(slot);
  slots_.erase(found);
}

std::vector<Index::Hit> Index::search(const Query& query) const { return Search(*this, query).run(); }

}  // namespace carbon::search
