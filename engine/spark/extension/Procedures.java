package carbon.spark;

import java.util.Locale;
import java.util.Set;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.UnresolvedProcedure;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedArgumentExpression;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.plans.logical.Call;
import scala.collection.Seq;
import scala.jdk.javaapi.CollectionConverters;

/** The two procedures that the role `maintenance` may call. */
final class Procedures {
  private static final Set<String> ALLOWED = Set.of("system.rewrite_data_files", "system.rewrite_manifests");

  private Procedures() {}

  /** Gives the name of the table. Arguments such as `where` are refused, since they are SQL that the box never sees. */
  static Seq<String> check(SparkSession session, Call call) {
    String name = call.procedure() instanceof UnresolvedProcedure named
        ? String.join(".", CollectionConverters.asJava(named.nameParts())).toLowerCase(Locale.ROOT)
        : "";
    if (!ALLOWED.contains(name)) throw new Refusal("The procedure " + name);
    if (!session.conf().get("spark.carbon.maintains", "").equals("true")) {
      throw new Refusal("Without the role maintenance, the procedure " + name);
    }
    String table = null;
    for (Expression argument : CollectionConverters.asJava(call.args())) {
      String key = argument instanceof NamedArgumentExpression named ? named.key() : "table";
      Expression value = argument instanceof NamedArgumentExpression named ? named.value() : argument;
      if (key.equalsIgnoreCase("table") && table == null && value instanceof Literal text) {
        table = String.valueOf(text.value());
      } else if (key.equalsIgnoreCase("strategy") && value instanceof Literal text
          && String.valueOf(text.value()).equals("sort")) {
        continue;
      } else if (!key.equalsIgnoreCase("options") || !Arguments.arePlainOptions(value)) {
        throw new Refusal("In " + name + ", any argument but a table and `options =>`, both written out,");
      }
    }
    try {
      return session.sessionState().sqlParser().parseMultipartIdentifier(String.valueOf(table));
    } catch (ParseException failure) {
      throw new Refusal("In " + name + ", the table " + table + ", which is no name,");
    }
  }
}
