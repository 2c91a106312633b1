package carbon.spark;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;

/**
 * For each table that has a part in some rows: the attributes that are keys of it, each with its field's id.
 * src/access/derivation.h says what a key is.
 */
final class Keys {
  final Map<String, Map<ExprId, Integer>> byTable = new HashMap<>();

  Keys keeping(Predicate<ExprId> stays) {
    Keys kept = new Keys();
    byTable.forEach((table, own) -> kept.byTable.put(table, new HashMap<>(own)));
    kept.byTable.values().forEach(own -> own.keySet().removeIf(stays.negate()));
    return kept;
  }

  /** With the others' attributes that are keys for the same fields, and so have the same values. */
  Keys withTwinsIn(Keys others) {
    byTable.forEach((table, own) -> others.byTable.get(table).forEach((id, field) -> {
      if (own.containsValue(field)) own.put(id, field);
    }));
    return this;
  }

  Keys none() {
    return keeping(id -> false);
  }

  /** Each of `to` has the value of the one at its place in `from`, unless that is null. */
  Keys moved(List<ExprId> from, List<Attribute> to) {
    Keys now = none();
    byTable.forEach((table, own) -> {
      for (int at = 0; at < Math.min(from.size(), to.size()); at++) {
        if (own.containsKey(from.get(at))) now.byTable.get(table).put(to.get(at).exprId(), own.get(from.get(at)));
      }
    });
    return now;
  }

  /** Of rows that come from either. */
  void addBranch(Keys branch) {
    branch.byTable.forEach(
        (table,
            own) -> byTable.computeIfAbsent(table, absent -> new HashMap<>(own)).entrySet().retainAll(own.entrySet()));
  }

  /** Of rows that are made of one from each. */
  void addSide(Keys side) {
    side.byTable.forEach((table, own) -> byTable.merge(table, new HashMap<>(own), (one, other) -> new HashMap<>()));
  }
}
