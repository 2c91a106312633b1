package carbon.spark;

import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.CurrentUserContext;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.CurrentUser;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.trees.Origin;
import scala.collection.Seq;
import scala.jdk.javaapi.CollectionConverters;
import scala.runtime.BoxedUnit;

/** What `user`, `current_user` and `session_user` give. Left alone, they would name the Spark server's account. */
final class User {
  private User() {}

  /** Spark fills the name in on the thread that has parsed the statement. */
  static void setOnThisThread(SparkSession session) {
    CurrentUserContext.CURRENT_USER().set(session.conf().get("spark.carbon.user", ""));
  }

  /** Spark looks for a column of that name in the query itself, but tries the function before the queries around it. */
  static BoxedUnit refuseIfOuterColumn(LogicalPlan plan) {
    stream(plan.subqueries()).flatMap(User::wordsIn).forEach(word -> {
      if (stream(plan.inputSet().toSeq()).map(Attribute::name).anyMatch(word::equalsIgnoreCase)) {
        throw new IllegalArgumentException(String.format("In a subquery, %1$s could be the outer query's column or the "
                + "caller's name; write TABLE.%1$s for the column. SQLSTATE: 42702",
            word));
      }
    });
    below(plan).forEach(User::refuseIfOuterColumn);
    return BoxedUnit.UNIT;
  }

  private static Stream<LogicalPlan> below(LogicalPlan plan) {
    return Stream.concat(stream(plan.children()), stream(plan.subqueries()));
  }

  /** How each use of the function in the plan was written. */
  private static Stream<String> wordsIn(LogicalPlan plan) {
    return Stream.concat(stream(plan.expressions()).flatMap(User::wordsOf), below(plan).flatMap(User::wordsIn));
  }

  private static Stream<String> wordsOf(Expression expression) {
    Origin at = expression.origin();
    if (expression instanceof CurrentUser && at.sqlText().isDefined() && at.startIndex().isDefined()) {
      // The positions count code points.
      String text = at.sqlText().get();
      int start = text.offsetByCodePoints(0, (Integer) at.startIndex().get());
      int end = text.offsetByCodePoints(0, (Integer) at.stopIndex().get() + 1);
      return Stream.of(text.substring(start, end).replace("`", ""));
    }
    return stream(expression.children()).flatMap(User::wordsOf);
  }

  private static <T> Stream<T> stream(Seq<T> items) {
    return CollectionConverters.asJava(items).stream();
  }
}
