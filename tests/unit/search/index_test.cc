#include "search/index.h"

#include <algorithm>
#include <random>

#include "support.h"

namespace carbon::search {
namespace {

TEST(SearchIndex, TheWalkFindsWhatRankingEveryDocumentFinds) {
  std::mt19937 random(3);  // NOLINT(bugprone-random-generator-seed): the test must repeat
  const auto word = [&](std::size_t most_letters) {
    std::string text;
    for (std::size_t left = 1 + (random() % most_letters); left > 0; --left) text += "aaaaabbc"[random() % 8];
    return text;
  };
  catalog::State state;
  Index index;
  std::vector<ObjectId> ids;
  for (std::uint64_t number = 1; number <= 3000; ++number) {
    const ObjectId id = ids.emplace_back(Uuid{random(), number});
    state.put(catalog::Table{.id = id, .name = random() % 2 == 0 ? word(5) : word(5) + "_" + word(5)});
    const catalog::Outline outline{{.fields = {{1, word(5)}, {2, word(5)}}}, word(5)};
    index.add({Document(state, id, &outline)});
    if (number % 5 == 0) index.erase(ids[random() % ids.size()]);
  }

  std::size_t full_pages = 0;
  for (int round = 0; round < 400; ++round) {
    Index::Query query{.limit = 1 + (random() % 12), .is_shown = [](ObjectId id) { return id.low % 3 != 0; }};
    for (std::size_t left = 1 + (random() % 3); left > 0; --left) query.words.push_back(word(4));
    const std::vector<Index::Hit> walked = index.search(query);
    query.candidates = ids;
    ASSERT_TRUE(std::ranges::equal(walked, index.search(query), {}, &Index::Hit::id, &Index::Hit::id))
        << ::testing::PrintToString(query.words);
    if (walked.size() == query.limit) ++full_pages;
  }
  EXPECT_THAT(full_pages, ::testing::AllOf(::testing::Gt(200), ::testing::Lt(400)));
}

}  // namespace
}  // namespace carbon::search
