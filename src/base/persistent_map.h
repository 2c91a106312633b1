#pragma once

#include <algorithm>
#include <memory>
#include <utility>

namespace carbon {

/// An ordered map whose copies cost nothing: a change copies one path of an AVL tree and shares the rest. So a reader
/// keeps a consistent version while a writer prepares the next. One object is no more thread-safe than std::map, but
/// copies are independent. Look-ups take anything that compares with Key.
template <class Key, class Value>
class PersistentMap {
 public:
  /// Null if absent. Valid while this map is unchanged.
  template <class Probe>
  const Value* find(const Probe& key) const {
    for (const Node* node = root_.get(); node != nullptr;) {
      const auto order = key <=> node->key;
      if (order == 0) return &node->value;
      node = (order < 0 ? node->left : node->right).get();
    }
    return nullptr;
  }

  /// Calls `visit(key, value)` in order from the first key that is not below `from`, until it returns false.
  template <class Probe, class Visit>
  void scan(const Probe& from, Visit visit) const {
    scan(root_.get(), from, visit);
  }

  void set(const Key& key, Value value) { root_ = with(root_, key, std::move(value)); }
  void erase(const Key& key) { root_ = without(root_, key); }

 private:
  struct Node;
  using Tree = std::shared_ptr<const Node>;
  struct Node {
    Key key;
    Value value;
    Tree left;
    Tree right;
    int height;
  };

  template <class Probe, class Visit>
  static bool scan(const Node* node, const Probe& from, Visit& visit) {
    if (node == nullptr) return true;
    if (from <= node->key && !(scan(node->left.get(), from, visit) && visit(node->key, node->value))) return false;
    return scan(node->right.get(), from, visit);
  }

  static int height(const Tree& tree) { return tree ? tree->height : 0; }

  static Tree joined(const Key& key, Value value, Tree left, Tree right) {
    const int taller = std::max(height(left), height(right));
    return std::make_shared<const Node>(key, std::move(value), std::move(left), std::move(right), taller + 1);
  }

  static Tree joined(const Node& top, Tree left, Tree right) {
    return joined(top.key, top.value, std::move(left), std::move(right));
  }

  /// Joins two trees whose heights differ by at most two.
  static Tree balanced(const Node& top, const Tree& left, const Tree& right) {
    if (left && left->height > height(right) + 1) {
      const Tree& inner = left->right;
      if (!inner || height(left->left) >= inner->height) return joined(*left, left->left, joined(top, inner, right));
      return joined(*inner, joined(*left, left->left, inner->left), joined(top, inner->right, right));
    }
    if (right && right->height > height(left) + 1) {
      const Tree& inner = right->left;
      if (!inner || height(right->right) >= inner->height) {
        return joined(*right, joined(top, left, inner), right->right);
      }
      return joined(*inner, joined(top, left, inner->left), joined(*right, inner->right, right->right));
    }
    return joined(top, left, right);
  }

  static Tree with(const Tree& tree, const Key& key, Value value) {
    if (!tree) return joined(key, std::move(value), nullptr, nullptr);
    const auto order = key <=> tree->key;
    if (order < 0) return balanced(*tree, with(tree->left, key, std::move(value)), tree->right);
    if (order > 0) return balanced(*tree, tree->left, with(tree->right, key, std::move(value)));
    return joined(key, std::move(value), tree->left, tree->right);
  }

  static Tree without(const Tree& tree, const Key& key) {
    if (!tree) return nullptr;
    const auto order = key <=> tree->key;
    if (order < 0) return balanced(*tree, without(tree->left, key), tree->right);
    if (order > 0) return balanced(*tree, tree->left, without(tree->right, key));
    if (!tree->right) return tree->left;
    const Node* next = tree->right.get();
    while (next->left) next = next->left.get();
    return balanced(*next, tree->left, without(tree->right, next->key));
  }

  Tree root_;
};

}  // namespace carbon
