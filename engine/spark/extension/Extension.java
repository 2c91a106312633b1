package carbon.spark;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.SparkSessionExtensionsProvider;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import scala.runtime.BoxedUnit;

/** Iceberg's extensions, and round every parser a check of what it has parsed. That includes the text of views. */
public final class Extension implements SparkSessionExtensionsProvider {
  /** No other parser takes this, so Carbon can tell that it is here. The number is that of their agreement. */
  private static final String HANDSHAKE = "CARBON BOX 5";

  @Override
  public BoxedUnit apply(SparkSessionExtensions extensions) {
    new IcebergSparkSessionExtensions().apply(extensions);
    extensions.injectParser(Extension::guarded);
    extensions.injectCheckRule(session -> User::refuseIfOuterColumn);
    extensions.injectPlanNormalizationRule(session -> new Lineage());
    extensions.injectPlanNormalizationRule(session -> new Refresh());
    return BoxedUnit.UNIT;
  }

  private static ParserInterface guarded(SparkSession session, ParserInterface parser) {
    Class<?>[] interfaces = {ParserInterface.class};
    return (ParserInterface) Proxy.newProxyInstance(Extension.class.getClassLoader(), interfaces,
        (proxy, method, arguments) -> parse(session, parser, method, arguments));
  }

  private static Object parse(SparkSession session, ParserInterface parser, Method method, Object[] arguments)
      throws Throwable {
    if (arguments != null && HANDSHAKE.equals(arguments[0]) && isLast(session)) return parser.parsePlan("SELECT 1");
    User.setOnThisThread(session);
    try {
      Object parsed = method.invoke(parser, arguments);
      if (parsed instanceof LogicalPlan) new Box(session).inspect(parsed);
      // The text of a view is parsed as a query.
      return method.getName().startsWith("parsePlan") ? Refresh.begin(session, parser, (LogicalPlan) parsed) : parsed;
    } catch (InvocationTargetException wrapped) {
      throw wrapped.getCause();
    }
  }

  /** The parser of a later extension would stand outside the check. */
  private static boolean isLast(SparkSession session) {
    return session.sparkContext().getConf().get("spark.sql.extensions", "").trim().endsWith(Extension.class.getName());
  }
}
