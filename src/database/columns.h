#pragma once

#include "base/codec.h"
#include "database/mapping.h"

namespace carbon::database {

/// A member that is stored as the codec writes it.
template <class Item, class Part>
Column<Item> in_json(Literal column, Part Item::* part) {
  const auto get = [part](const Item& item) {
    const json::Value written = json::write(item.*part);
    return written.is_null() ? Value() : Value(json::serialize(written));
  };
  return {column, get, [part](Item& item, const Value& text) {
            if (!text.is_null()) item.*part = json::read_stored<Part>(json::parse_stored(text.text()).value());
          }};
}

/// One that follows from the item, and is stored only to be searched.
template <class Item, class Part>
Column<Item> derived(Literal column, Part (Item::*part)() const) {
  return {column, [part](const Item& item) { return to_column((item.*part)()); }, [](Item&, const Value&) {}};
}

}  // namespace carbon::database
