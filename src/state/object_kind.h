#pragma once

#include "state/draft.h"

namespace carbon::catalog {

/// Adds a kind of object to each tenant's state. An `Item` has an `id`, which is the key of its mapping, and a name
/// that is unique among those of its kind in its parent. It is erased with its parent.
template <class Item>
class ObjectKind : public RowKind {
 public:
  using Ptr = std::shared_ptr<const Item>;

  struct Description {
    std::string_view name;  ///< in the ledger, and in a grant's `on`
    database::Mapping<Item> mapping;
    ObjectId Item::* parent;
    std::string Item::* item_name;
    bool is_governed = true;
    bool is_closed = false;
    bool (Item::*is_dropped)() const = nullptr;  ///< for a kind that has a trash, where an item gives up its name
  };

  explicit ObjectKind(Description description) : described_(std::move(description)) {
    const database::Mapping<Item>& mapping = described_.mapping;
    static_cast<RowKind&>(*this) = {
        described_.name,
        mapping.select(),
        mapping.select_one,
        mapping.erase_one,
        [this](State& state, const database::Row& row) { state.put(wrap(described_.mapping.read(row))); },
        [](State& state, Uuid key) {
          if (const RegisteredPtr found = state.registered({key})) state.erase(*found);
        },
        described_.is_governed,
        described_.is_closed};
  }
  ObjectKind(const ObjectKind&) = delete;
  ObjectKind& operator=(const ObjectKind&) = delete;

  void add_to(Registry& registry) const {
    registry.add_kind(*this);
    registry.add_table(described_.mapping.name);
  }

  /// The look-ups give null for what is absent, and authorize nothing.
  Ptr find(const State& state, ObjectId id) const { return unwrap(state.registered(id)); }
  Ptr named(const State& state, ObjectId parent, std::string_view item_name) const {
    return unwrap(state.registered_named(*this, parent, item_name));
  }
  std::vector<Ptr> all_in(const State& state, ObjectId parent) const {
    std::vector<Ptr> items;
    for (const RegisteredPtr& each : state.registered_in(parent)) {
      if (Ptr item = unwrap(each)) items.push_back(std::move(item));
    }
    return items;
  }

  void put(Draft& draft, const Item& item) const {
    draft.put(wrap(item), described_.mapping.store(draft.tenant(), item));
  }
  void erase(Draft& draft, const Item& item) const { draft.erase(wrap(item)); }

 private:
  Registered wrap(const Item& item) const {
    const bool is_dropped = described_.is_dropped != nullptr && (item.*described_.is_dropped)();
    return {this,
            item.id,
            item.*described_.parent,
            is_dropped ? item.id.hex() : item.*described_.item_name,
            std::make_shared<const Item>(item),
            is_dropped};
  }
  Ptr unwrap(const RegisteredPtr& found) const {
    return found && found->kind == this ? std::static_pointer_cast<const Item>(found->item) : nullptr;
  }

  const Description described_;
};

}  // namespace carbon::catalog
