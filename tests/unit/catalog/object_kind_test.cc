#include "state/object_kind.h"

#include "admin/grants.h"
#include "catalog/fixture.h"
#include "state/loading.h"
#include "tables/labels.h"

namespace carbon::testing {
namespace {

using access::Privilege;

/// All that a new kind of object takes, beside its migration.
struct Recipe {
  ObjectId id = ObjectId::random();
  ObjectId space;
  std::string name;
  std::vector<std::string> steps;
};

const catalog::ObjectKind<Recipe>& recipes() {
  static const catalog::ObjectKind<Recipe> kind({.name = "recipe",
                                                 .mapping = {"recipes",
                                                             1,
                                                             {{"id", &Recipe::id},
                                                              {"namespace_id", &Recipe::space},
                                                              {"name", &Recipe::name},
                                                              {"steps", &Recipe::steps}}},
                                                 .parent = &Recipe::space,
                                                 .item_name = &Recipe::name});
  return kind;
}

class NewKind : public CatalogTest {
 protected:
  NewKind() {
    must(
        db.write({{"CREATE TABLE recipes (tenant_id TEXT, id TEXT, namespace_id TEXT, name TEXT, steps TEXT, PRIMARY "
                   "KEY (tenant_id, id))"}}));
    recipes().add_to(server->registry);
    must(catalog::create_namespace(admin(), {"kitchen"}, {}));
    soup.space = state()->space_named({}, "kitchen")->id;
    replica = state();
    edit([&](catalog::Draft& draft) { recipes().put(draft, soup); });
  }

  catalog::StatePtr state() { return must(server->states.latest(admin().tenant().id)); }

  void edit(const std::function<void(catalog::Draft&)>& change_it) {
    must(admin().change([&](catalog::Change& change) -> Result<void> {
      change_it(change.draft());
      change.record({.type = "recipe.changed"});
      return {};
    }));
  }

  /// As another replica reads it: from what it knew, or whole.
  catalog::StatePtr read(const catalog::StatePtr& known) {
    return must(
        catalog::load_state(server->registry, *must(db.begin(database::Mode::read)), admin().tenant().id, known));
  }

  catalog::Context new_principal(const std::string& name) {
    const auto made = must(catalog::create_subject(admin(), {{identity::SubjectType::principal, name}}));
    return as(*server, "default." + name, made.secret.value());
  }

  void grant_and_label() {
    must(catalog::add_grant(admin(), {identity::SubjectType::principal, "cook"}, Privilege::table_read_properties,
                            on_soup));
    must(catalog::edit_labels(admin(), {.on = on_soup, .add_tags = {"hot"}}, nullptr));
  }

  std::int64_t rows_about_soup() {
    return must(
               db.read({"SELECT (SELECT count(*) FROM recipes) + (SELECT count(*) FROM grants WHERE object_id = $1)"
                        " + (SELECT count(*) FROM labels WHERE object_id = $1)",
                        {soup.id}}))[0][0]
        .integer();
  }

  Recipe soup{.name = "soup", .steps = {"boil"}};
  const catalog::ObjectName on_soup{.registered = soup.id, .registered_kind = "recipe"};
  catalog::StatePtr replica;
};

TEST_F(NewKind, IsHiddenUntilItIsGrantedOrItsNamespaceIs) {
  const catalog::Context cook = new_principal("cook");
  const catalog::Context guest = new_principal("guest");
  const auto find = [&](const catalog::Context& who, Privilege needed) {
    return must(who.view()).find_registered("recipe", soup.id, needed);
  };
  EXPECT_TRUE(fails(find(cook, Privilege::table_read_properties), ErrorKind::not_found, "There is no recipe"));
  grant_and_label();
  EXPECT_EQ(must(find(cook, Privilege::table_read_properties))->name, "soup");
  EXPECT_TRUE(fails(find(cook, Privilege::table_drop), ErrorKind::forbidden, "the recipe soup"));
  EXPECT_TRUE(fails(find(guest, Privilege::table_read_properties), ErrorKind::not_found, "There is no recipe"));
  must(catalog::add_grant(admin(), {identity::SubjectType::principal, "guest"}, Privilege::table_read_properties,
                          {{"kitchen"}}));
  EXPECT_TRUE(find(guest, Privilege::table_read_properties));
  EXPECT_THAT(state()->labels(soup.id)->tags, ::testing::ElementsAre("hot"));
}

TEST_F(NewKind, IsFollowedByReplicas) {
  replica = read(replica);
  EXPECT_EQ(recipes().named(*replica, soup.space, "soup")->steps, soup.steps);
  soup.name = "stew";
  edit([&](catalog::Draft& draft) { recipes().put(draft, soup); });
  for (const catalog::StatePtr& seen : {state(), read(replica), read(nullptr)}) {
    EXPECT_EQ(recipes().find(*seen, soup.id)->name, "stew");
    EXPECT_EQ(recipes().named(*seen, soup.space, "soup"), nullptr);
  }
  edit([&](catalog::Draft& draft) { recipes().erase(draft, soup); });
  EXPECT_EQ(recipes().find(*read(replica), soup.id), nullptr);
}

TEST_F(NewKind, TakesItsGrantsAndLabelsAlongWhenItIsErased) {
  new_principal("cook");
  grant_and_label();
  EXPECT_EQ(rows_about_soup(), 3);
  edit([&](catalog::Draft& draft) { recipes().erase(draft, soup); });
  EXPECT_EQ(rows_about_soup(), 0);
}

TEST_F(NewKind, GoesWithItsNamespace) {
  new_principal("cook");
  grant_and_label();
  must(catalog::drop_namespace(admin(), {"kitchen"}));
  EXPECT_EQ(rows_about_soup(), 0);
  EXPECT_EQ(recipes().find(*state(), soup.id), nullptr);
}

using Idleness = CatalogTest;

TEST_F(Idleness, ATenantLeavesMemoryWhenIdleAndComesBackWhole) {
  const TenantId tenant = admin().tenant().id;
  const auto idle_for = [&](std::int64_t time_ms) {
    clock.advance_ms(time_ms);
    server->states.forget_idle(1000);
    return server->states.count_in_memory();
  };
  EXPECT_EQ(idle_for(0), 1U);
  EXPECT_EQ(idle_for(999), 1U);
  EXPECT_EQ(idle_for(1), 0U);
  EXPECT_EQ(must(server->states.latest(tenant))->table(table->id)->version, table->version);
}

TEST_F(Idleness, CountsOfUseOutlastAFailedWrite) {
  const TenantId tenant = admin().tenant().id;
  server->usage.count(tenant, table->id, catalog::Report::scan, 1);
  db.down = true;
  EXPECT_TRUE(fails(server->usage.flush(), ErrorKind::unavailable, "down"));
  db.down = false;
  server->usage.count(tenant, table->id, catalog::Report::scan, 2);
  EXPECT_EQ(must(server->usage.read(tenant, table->id)).at(catalog::Report::scan).total, 2);
}

}  // namespace

}  // namespace carbon::testing
