#include "storage/builtin_store.h"

#include <fstream>
#include <limits>
#include <random>
#include <thread>

#include "base/crypto.h"
#include "base/encoding.h"
#include "support.h"

namespace carbon::storage {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using testing::fails;
using testing::must;

std::string url(std::string_view key) { return fmt::format("s3://lakehouse/{}", key); }
ObjectKey key(std::string_view text) { return must(ObjectKey::parse(text)); }

class Store : public ::testing::Test {
 protected:
  Store() { restart(); }

  void restart(std::uint64_t reserved_disk_bytes = 0) {
    store = must(BuiltinStore::open({folder.path(), "secret", reserved_disk_bytes}, clock));
  }

  std::string read(std::string_view name) const { return must(store->get(url(name), 1000)); }
  std::ptrdiff_t count(std::string_view name) const {
    return std::distance(fs::directory_iterator(folder.path() / name), {});
  }

  UploadName begin_upload(std::string_view name) const { return {key(name), must(store->uploads().create(key(name)))}; }
  Part add_part(const UploadName& upload, int number, std::string_view data) const {
    PendingFile draft = must(store->pending_files().begin());
    must(draft.append(data));
    Part part{number, must(draft.seal(to_hex(crypto::sha256(data).substr(0, 16))))};
    must(store->uploads().add_part(upload, number, draft));
    return part;
  }

  /// Keys and groups together, from all pages.
  std::vector<std::string> list(ListQuery query) const {
    std::vector<std::string> all;
    for (bool more = true; more;) {
      const ListPage page = must(store->objects().list(query));
      std::vector<std::string> keys;
      keys.reserve(page.objects.size());
      for (const ListedObject& object : page.objects) keys.push_back(object.key);
      std::ranges::merge(keys, page.groups, std::back_inserter(all));
      more = page.truncated;
      EXPECT_TRUE(!more || keys.size() + page.groups.size() == query.max_entries);
      query.after = page.last;
    }
    return all;
  }

  testing::TemporaryFolder folder;
  testing::ManualClock clock;
  std::unique_ptr<BuiltinStore> store;
};

TEST_F(Store, KeepsAnObjectAsAPlainFile) {
  must(store->put(url("t/a b+%=*é"), "data"));
  EXPECT_EQ(must(read_file(folder.path() / "lakehouse/t/a b+%=*é")), "data");
  EXPECT_EQ(must(store->get(url("t/a b+%=*é"), 4)), "data");
  EXPECT_TRUE(fails(store->get(url("t/a b+%=*é"), 3), ErrorKind::too_large, "limit is 3"));
  EXPECT_TRUE(fails(store->get(url("t/other"), 4), ErrorKind::not_found, "t/other"));
  EXPECT_TRUE(must(store->exists(url("t/a b+%=*é"))));
  EXPECT_FALSE(must(store->exists(url("t"))));
  EXPECT_EQ(count("drafts"), 0);
}

TEST_F(Store, RefusesWhatIsNotAFileOfItsBucket) {
  for (const std::string& file :
       {url(""), url("t/"), url("/t"), url("t//f"), url("../pending_files/f"), url("t/./f"),
        url(std::string("t\0f", 3)), url("\xFF"), std::string("s3://lakehouse2/f"), std::string("/t/f")}) {
    EXPECT_TRUE(fails(store->put(file, "x"), ErrorKind::bad_request, "")) << file;
    EXPECT_TRUE(fails(store->remove_all(file, nullptr), ErrorKind::bad_request, "")) << file;
    EXPECT_TRUE(fails(store->mint_key({.locations = {file}}), ErrorKind::bad_request, "")) << file;
  }
  EXPECT_EQ(count("lakehouse"), 0);
  must(store->put(url(std::string(255, 'x')), "x"));
  EXPECT_EQ(count("lakehouse"), 1);
}

TEST_F(Store, RefusesAFileAndAFolderOfOneName) {
  must(store->put(url("t/f"), "kept"));
  EXPECT_TRUE(fails(store->put(url("t"), "x"), ErrorKind::unprocessable, "both a file and a folder"));
  EXPECT_TRUE(fails(store->put(url("t/f/g"), "x"), ErrorKind::unprocessable, "both a file and a folder"));
  EXPECT_EQ(read("t/f"), "kept");
  EXPECT_EQ(count("drafts"), 0);
}

TEST_F(Store, KeepsItsPathOutOfErrors) {
  fs::create_symlink("t", folder.path() / "lakehouse/t");
  const Result<void> outcome = store->put(url("t/f"), "x");
  ASSERT_TRUE(fails(outcome, ErrorKind::unavailable, "Cannot write"));
  EXPECT_FALSE(outcome.error().message.contains(folder.path().native()));
}

TEST_F(Store, ServesAFileThatWasCopiedInWithoutItsAttribute) {
  std::ofstream(folder.path() / "lakehouse/f") << "old";
  const std::string etag = must(store->objects().open(key("f"))).info().etag;
  EXPECT_EQ(must(store->objects().list({})).objects.at(0).info.etag, etag);
  EXPECT_EQ(read("f"), "old");
  std::ofstream(folder.path() / "lakehouse/f") << "newer";
  EXPECT_NE(must(store->objects().open(key("f"))).info().etag, etag);
}

TEST_F(Store, EmptiesOneLocationAndLeavesItsNeighbour) {
  must(store->objects().make_folder(key("e/t/marker/"), IfExists::replace));
  must(store->put(url("e/t2/f"), "kept"));
  EXPECT_TRUE(must(store->is_empty(url("e/t"))));
  must(store->put(url("e/t/z/deep/f"), "x"));
  EXPECT_FALSE(must(store->is_empty(url("e/t"))));
  must(store->remove_all(url("e/t"), nullptr));
  EXPECT_THAT(list({}), ElementsAre("e/t2/f"));
  must(store->remove(url("e/t2/f")));
  must(store->remove(url("e/t2/f")));
  EXPECT_EQ(count("lakehouse"), 0);
}

TEST_F(Store, ListsAsASortedSetOfKeysWould) {
  std::seed_seq seed{1};
  std::mt19937 random(seed);
  const auto pick = [&](const std::vector<std::string>& from) { return from[random() % from.size()]; };
  std::set<std::string> model;
  for (int i = 0; i < 80; ++i) {
    std::string name = pick({"a", "a-", "a0", "é"});
    while (random() % 3 != 0) name += "/" + pick({"a", "a-", "a0", "é"});
    if (store->put(url(name), "")) model.insert(name);
  }
  const std::vector<std::string> keys(model.begin(), model.end());
  const auto start_of_a_key = [&] { return pick(keys).substr(0, random() % 7); };
  for (int i = 0; i < 500; ++i) {
    const ListQuery query{start_of_a_key(), pick({"", "/", "-", "/a"}), start_of_a_key(), 1 + (random() % 5)};
    std::set<std::string> expected;
    for (const std::string& name : keys) {
      const std::size_t at =
          query.delimiter.empty() ? std::string::npos : name.find(query.delimiter, query.prefix.size());
      const std::string entry = at == std::string::npos ? name : name.substr(0, at + query.delimiter.size());
      if (name.starts_with(query.prefix) && entry > query.after) expected.insert(entry);
    }
    ASSERT_THAT(list(query), ::testing::ElementsAreArray(expected))
        << query.prefix << " by " << query.delimiter << " after " << query.after;
  }
}

TEST_F(Store, LosesNoWriteWhileOthersMakeAndPruneItsFolders) {
  std::atomic<int> intact = 0;
  const auto churn = [&](int id) {
    const std::string file = url(fmt::format("a/b/c/{}", id));
    for (int i = 0; i < 50; ++i) {
      if (store->put(file, "x") && store->get(file, 1) == "x" && store->remove(file)) ++intact;
    }
  };
  {
    const std::jthread first(churn, 1);
    const std::jthread second(churn, 2);
    churn(3);
  }
  EXPECT_EQ(intact, 150);
  EXPECT_EQ(count("lakehouse"), 0);
}

TEST_F(Store, CompletesAnUploadAfterARestartAndOnlyForItsOwnKey) {
  const UploadName upload = begin_upload("t/f");
  add_part(upload, 1, "replaced");
  const Completion completion{.parts = {add_part(upload, 1, "one "), add_part(upload, 7, "two")}};
  restart();
  const MultipartUploads& uploads = store->uploads();
  EXPECT_TRUE(fails(uploads.complete({key("t/g"), upload.id}, completion), ErrorKind::not_found, "no upload"));
  EXPECT_TRUE(fails(uploads.abort({key("t/g"), upload.id}), ErrorKind::not_found, "no upload"));
  EXPECT_TRUE(fails(uploads.complete(upload, {.parts = {{2, "x"}}}), ErrorKind::bad_request, "not uploaded"));
  const std::string etag = must(uploads.complete(upload, completion));
  EXPECT_EQ(read("t/f"), "one two");
  EXPECT_EQ(count("uploads") + count("drafts"), 0);
  EXPECT_EQ(must(uploads.complete(upload, completion)), etag);
  must(store->put(url("t/f"), "newer"));
  EXPECT_TRUE(fails(uploads.complete(upload, completion), ErrorKind::not_found, "no upload"));
}

TEST_F(Store, ExpiresOnlyTheUploadsThatAreIdle) {
  const UploadName idle = begin_upload("t/idle");
  const UploadName busy = begin_upload("t/busy");
  add_part(idle, 1, "x");
  clock.advance_ms(MultipartUploads::max_idle_ms);
  add_part(busy, 1, "x");
  store->expire_uploads();
  EXPECT_EQ(count("uploads"), 2);
  clock.advance_ms(1000);
  store->expire_uploads();
  EXPECT_TRUE(fails(store->uploads().renew(idle), ErrorKind::not_found, "expired"));
  EXPECT_TRUE(store->uploads().renew(busy));
  EXPECT_EQ(count("drafts"), 0);
}

TEST_F(Store, ExpiresOnlyTheDraftsThatAreIdle) {
  const PendingFile idle = must(store->pending_files().begin());
  PendingFile busy = must(store->pending_files().begin());
  clock.advance_ms(PendingFiles::max_idle_ms + 1000);
  must(busy.append("x"));
  store->expire_uploads();
  EXPECT_FALSE(fs::exists(idle.path()));
  EXPECT_TRUE(fs::exists(busy.path()));
}

TEST_F(Store, LeavesHalfTheReserveToCarbonsFilesAndHalfToTheDatabase) {
  restart(1);
  EXPECT_TRUE(must(store->pending_files().begin()).append("x"));
  restart(std::numeric_limits<std::uint64_t>::max());
  EXPECT_TRUE(fails(store->put(url("t/metadata.json"), "{}"), ErrorKind::unavailable, "reserved_disk_bytes"));
  restart(std::filesystem::space(folder.path()).available / 2 * 3);
  EXPECT_TRUE(fails(store->pending_files().begin(), ErrorKind::too_large, "reserved_disk_bytes"));
  EXPECT_TRUE(fails(store->uploads().create(key("t/f")), ErrorKind::too_large, "reserved_disk_bytes"));
  must(store->put(url("t/metadata.json"), "{}"));
  EXPECT_EQ(read("t/metadata.json"), "{}");
}

}  // namespace
}  // namespace carbon::storage
