#include "access/decision.h"

#include <random>

#include "state/state.h"
#include "support.h"

namespace carbon::testing {
namespace {

using namespace access;
using enum Privilege;

/// Two namespaces, one inside the other, and a table in each.
class Decide : public ::testing::Test {
 protected:
  Decide() {
    state.put(catalog::Namespace{outer.id, {}, "outer"});
    state.put(catalog::Namespace{inner.id, outer.id, "inner"});
    state.put(catalog::Table{.id = near.id, .parent = outer.id, .name = "near"});
    state.put(catalog::Table{.id = far.id, .parent = inner.id, .name = "far"});
  }

  void grant(SubjectId subject, Privilege privilege, Target on) {
    state.put(Grant{GrantId::random(), subject, privilege, on.id});
  }

  catalog::State state;
  const Target outer{Level::space, ObjectId::random()};
  const Target inner{Level::space, ObjectId::random()};
  const Target near{Level::table, ObjectId::random()};
  const Target far{Level::table, ObjectId::random()};
  const SubjectId person = SubjectId::random();
  const SubjectId service = SubjectId::random();
};

TEST_F(Decide, AGrantReachesDownAndRevealsTheWayUp) {
  EXPECT_FALSE(decide(state, {{person}}, outer).visible);
  grant(person, table_read_data, inner);
  EXPECT_EQ(decide(state, {{person}}, far).held, (PrivilegeSet{table_read_data, table_read_properties}));
  EXPECT_TRUE(decide(state, {{person}}, outer).visible);
  EXPECT_TRUE(decide(state, {{person}}, outer).held.empty());
  EXPECT_FALSE(decide(state, {{person}}, near).visible);
}

TEST_F(Decide, AGrantOnATableInTheTrashRevealsNoNamespace) {
  grant(person, table_read_data, far);
  EXPECT_TRUE(decide(state, {{person}}, inner).visible);
  state.put(catalog::Table{.id = far.id, .stage = catalog::Stage::trashed, .parent = inner.id, .name = "far"});
  EXPECT_FALSE(decide(state, {{person}}, inner).visible);
}

TEST_F(Decide, AListingLooksAtTheGrantsOnce) {
  struct Counting final : Relations {
    explicit Counting(const Relations& real) : inner(real) {}

    std::span<const SubjectId> memberships(SubjectId subject) const override { return inner.memberships(subject); }
    std::span<const Grant> grants(SubjectId subject, ObjectId object) const override {
      return inner.grants(subject, object);
    }
    std::vector<ObjectId> granted_objects(SubjectId subject) const override { return inner.granted_objects(subject); }
    bool reaches(const Grant& grant, ObjectId object) const override { return inner.reaches(grant, object); }
    std::vector<Binding> policies_on(ObjectId table) const override { return inner.policies_on(table); }
    std::vector<PolicyPtr> policies_looking_up(ObjectId table) const override {
      return inner.policies_looking_up(table);
    }
    ObjectId parent(ObjectId object) const override {
      ++steps;
      return inner.parent(object);
    }

    const Relations& inner;
    mutable int steps = 0;
  };
  std::vector<Target> spaces;
  for (int number = 0; number < 4000; ++number) {
    const Target table{Level::table, ObjectId::random()};
    spaces.push_back({Level::space, ObjectId::random()});
    state.put(catalog::Namespace{spaces.back().id, {}, std::to_string(number)});
    state.put(catalog::Table{.id = table.id, .parent = spaces.back().id, .name = "t"});
    grant(person, table_read_data, table);
  }
  const Counting counting(state);
  Revealed revealed;
  for (const Target space : spaces) ASSERT_TRUE(decide(counting, {{person}}, space, revealed).visible);
  EXPECT_FALSE(decide(counting, {{person}}, outer, revealed).visible);
  EXPECT_LT(counting.steps, 4 * 4000);
}

TEST_F(Decide, ActingForSomeoneGivesWhatBothHave) {
  grant(service, table_write_data, {});
  grant(person, table_read_data, near);
  grant(person, table_drop, near);
  EXPECT_EQ(decide(state, {{service}, access::Holder{person}}, near).held,
            (PrivilegeSet{table_read_data, table_read_properties}));
  EXPECT_TRUE(decide(state, {{service}}, far).visible);
  EXPECT_FALSE(decide(state, {{service}, access::Holder{person}}, far).visible);
}

TEST_F(Decide, RandomGrantsAndRevocationsAgreeWithAPlainModel) {
  std::mt19937 random(11);  // NOLINT(bugprone-random-generator-seed): the test must repeat
  const auto any = [&](const auto& items) { return items[random() % items.size()]; };
  const SubjectId group = SubjectId::random();
  const SubjectId role = SubjectId::random();
  state.set_member(group, person, true);
  state.set_member(role, group, true);
  const std::vector subjects{person, group, role, service};
  const std::vector targets{Target{}, outer, inner, near, far};
  std::vector<Grant> grants;
  for (int step = 0; step < 2000; ++step) {
    if (random() % 8 < grants.size()) {
      state.erase(grants.front());
      grants.erase(grants.begin());
    } else {
      grants.push_back({GrantId::random(), any(subjects), any(grantable_on(Level::table).list()), any(targets).id});
      state.put(grants.back());
    }
    PrivilegeSet expected;
    std::size_t reaching = 0;
    for (const Grant& each : grants) {
      if (each.subject == service || each.object == near.id) continue;
      expected = expected | with_implied({each.privilege});
      ++reaching;
    }
    ASSERT_EQ(decide(state, {{person}}, far).held, expected);
    ASSERT_EQ(reasons(state, person, far.id).size(), reaching);
  }
}

}  // namespace
}  // namespace carbon::testing
