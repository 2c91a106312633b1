package carbon.spark;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.FunctionIdentifier;
import org.apache.spark.sql.catalyst.analysis.FunctionRegistry;
import org.apache.spark.sql.catalyst.analysis.ResolvedIdentifier;
import org.apache.spark.sql.catalyst.analysis.ResolvedNamespace;
import org.apache.spark.sql.catalyst.analysis.TableFunctionRegistry;
import org.apache.spark.sql.catalyst.analysis.UnresolvedFunction;
import org.apache.spark.sql.catalyst.analysis.UnresolvedGenerator;
import org.apache.spark.sql.catalyst.analysis.UnresolvedIdentifier;
import org.apache.spark.sql.catalyst.analysis.UnresolvedNamespace;
import org.apache.spark.sql.catalyst.analysis.UnresolvedRelation;
import org.apache.spark.sql.catalyst.analysis.UnresolvedTable;
import org.apache.spark.sql.catalyst.analysis.UnresolvedTableOrView;
import org.apache.spark.sql.catalyst.analysis.UnresolvedTableValuedFunction;
import org.apache.spark.sql.catalyst.analysis.UnresolvedView;
import org.apache.spark.sql.catalyst.plans.logical.AddPartitionField;
import org.apache.spark.sql.catalyst.plans.logical.Call;
import org.apache.spark.sql.catalyst.plans.logical.CreateOrReplaceBranch;
import org.apache.spark.sql.catalyst.plans.logical.CreateOrReplaceTag;
import org.apache.spark.sql.catalyst.plans.logical.DropBranch;
import org.apache.spark.sql.catalyst.plans.logical.DropIdentifierFields;
import org.apache.spark.sql.catalyst.plans.logical.DropNamespace;
import org.apache.spark.sql.catalyst.plans.logical.DropPartitionField;
import org.apache.spark.sql.catalyst.plans.logical.DropTable;
import org.apache.spark.sql.catalyst.plans.logical.DropTag;
import org.apache.spark.sql.catalyst.plans.logical.ReplacePartitionField;
import org.apache.spark.sql.catalyst.plans.logical.SetIdentifierFields;
import org.apache.spark.sql.catalyst.plans.logical.SetTableProperties;
import org.apache.spark.sql.catalyst.plans.logical.SetWriteDistributionAndOrdering;
import org.apache.spark.sql.catalyst.plans.logical.UnresolvedTableSpec;
import org.apache.spark.sql.catalyst.plans.logical.views.ResolvedV2View;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import org.apache.spark.sql.connector.catalog.CatalogPlugin;
import scala.Product;
import scala.collection.Seq;
import scala.jdk.javaapi.CollectionConverters;

/** Holds a parsed statement against the allow-lists of nodes and functions, and its names against other catalogs'. */
final class Box {
  private static final Set<String> NODES = wordsIn("nodes.txt");
  private static final Set<String> FUNCTIONS = wordsIn("functions.txt");
  private static final Set<String> TABLE_FUNCTIONS = Set.of("explode", "explode_outer", "inline", "inline_outer",
      "json_tuple", "posexplode", "posexplode_outer", "range", "stack", "variant_explode", "variant_explode_outer");
  private static final Map<String, String> WORDS = Map.of("CreateViewCommand", "A temporary view",
      "ExpressionWithUnresolvedIdentifier", "IDENTIFIER", "PlanWithUnresolvedIdentifier", "IDENTIFIER");

  private static final Map<String, String> LACKING = Map.of("AlterViewAs",
      "To change a view, use CREATE OR REPLACE VIEW", "AddCheckConstraint",
      "An Iceberg table has no constraint but NOT NULL; `carbon check add` watches keys and values", "AddConstraint",
      "An Iceberg table has no constraint but NOT NULL; `carbon check add` watches keys and values",
      "CreateTableLikeCommand", "To copy a table, write AS SELECT * FROM it, with LIMIT 0 for its columns alone",
      "ShowFunctions", "Carbon's SQL has no SHOW FUNCTIONS", "RepairTable",
      "On Spark, `carbon table maintain` repairs a table");

  private final SparkSession session;

  Box(SparkSession session) {
    this.session = session;
  }

  /** Visits every field of every node, and not only its children, so that no place for a query is missed. */
  void inspect(Object part) {
    if (part instanceof TreeNode<?> node) checkNode(node);
    if (part instanceof UnresolvedTableSpec spec) checkTableSpec(spec);
    if (part instanceof scala.collection.Iterable<?> items) {
      CollectionConverters.asJava(items).forEach(this::inspect);
    } else if (part instanceof Product fields) {
      CollectionConverters.asJava(fields.productIterator()).forEachRemaining(this::inspect);
    } else if (part instanceof Object[] items) {
      Arrays.stream(items).forEach(this::inspect);
    }
  }

  private void checkNode(TreeNode<?> node) {
    Class<?> type = node.getClass();
    String kind = (type.isAnonymousClass() ? type.getSuperclass() : type).getSimpleName().replace("$", "");
    if (LACKING.containsKey(kind)) throw Refusal.lacking(LACKING.get(kind));
    if (!NODES.contains(kind)) throw new Refusal(WORDS.getOrDefault(kind, "What Spark calls " + kind));
    if (node instanceof UnresolvedFunction call) checkFunction(call.nameParts(), FUNCTIONS);
    if (node instanceof UnresolvedFunction call) Arguments.check(call);
    if (node instanceof UnresolvedGenerator call) checkFunction(call.name().nameParts(), TABLE_FUNCTIONS);
    if (node instanceof UnresolvedTableValuedFunction call) checkFunction(call.name(), TABLE_FUNCTIONS);
    if (node instanceof UnresolvedRelation table) {
      checkName(table.multipartIdentifier());
      if (table.isStreaming() || table.options().keySet().stream().anyMatch(key -> !key.startsWith("__"))) {
        throw new Refusal("An option or a stream on a table");
      }
    }
    if (node instanceof UnresolvedTable table) checkName(table.multipartIdentifier());
    if (node instanceof UnresolvedView view) checkName(view.multipartIdentifier());
    if (node instanceof UnresolvedTableOrView either) checkName(either.multipartIdentifier());
    if (node instanceof UnresolvedNamespace space) checkName(space.multipartIdentifier());
    if (node instanceof UnresolvedIdentifier name) checkName(name.nameParts());
    if (node instanceof ResolvedIdentifier name) checkCatalog(name.catalog());
    if (node instanceof ResolvedNamespace space) checkCatalog(space.catalog());
    if (node instanceof ResolvedV2View view) checkCatalog(view.catalog());
    if (node instanceof SetTableProperties set) {
      Catalog.checkProperties(CollectionConverters.asJava(set.properties()));
    }
    if (node instanceof AddPartitionField alter) checkName(alter.table());
    if (node instanceof DropPartitionField alter) checkName(alter.table());
    if (node instanceof ReplacePartitionField alter) checkName(alter.table());
    if (node instanceof CreateOrReplaceBranch alter) checkName(alter.table());
    if (node instanceof CreateOrReplaceTag alter) checkName(alter.table());
    if (node instanceof DropBranch alter) checkName(alter.table());
    if (node instanceof DropTag alter) checkName(alter.table());
    if (node instanceof SetIdentifierFields alter) checkName(alter.table());
    if (node instanceof DropIdentifierFields alter) checkName(alter.table());
    if (node instanceof SetWriteDistributionAndOrdering alter) checkName(alter.table());
    if (node instanceof Call call) checkName(Procedures.check(session, call));
    // Each would be many changes, of which only some might be made.
    if (node instanceof DropNamespace drop && drop.cascade())
      throw Refusal.lacking("Carbon has no CASCADE, which would be many changes in one; drop each by itself");
    if (node instanceof DropTable drop && drop.purge())
      throw Refusal.lacking("A dropped table goes to the trash; `carbon table purge` deletes it from there");
  }

  private static void checkFunction(Seq<String> parts, Set<String> allowed) {
    String name = String.join(".", CollectionConverters.asJava(parts)).toLowerCase(Locale.ROOT);
    if (allowed.contains(name)) return;
    FunctionIdentifier builtIn = new FunctionIdentifier(name.substring(name.lastIndexOf('.') + 1));
    if (FunctionRegistry.builtin().functionExists(builtIn) || TableFunctionRegistry.builtin().functionExists(builtIn)) {
      throw new Refusal("The function " + name);
    }
    throw Refusal.lacking("There is no function " + name);
  }

  private static void checkTableSpec(UnresolvedTableSpec spec) {
    if (spec.location().isEmpty() && spec.provider().isDefined()
        && Set.of("delta", "parquet").contains(spec.provider().get().toLowerCase(Locale.ROOT))) {
      throw Refusal.lacking("Every table is an Iceberg table; write USING iceberg, or leave it out");
    }
    if (spec.serde().isDefined()
        || (spec.provider().isDefined() && !spec.provider().get().equalsIgnoreCase("iceberg"))) {
      throw new Refusal("A table in another format than Iceberg's");
    }
    Catalog.checkProperties(CollectionConverters.asJava(spec.properties()));
    if (spec.optionExpression().options().nonEmpty()) throw new Refusal("OPTIONS, in place of TBLPROPERTIES,");
  }

  private void checkName(Seq<String> parts) {
    List<String> name = CollectionConverters.asJava(parts);
    if (name.isEmpty() || name.get(0).equals(Catalog.NAME)) return;
    String first = name.get(0);
    if (first.equalsIgnoreCase(session.conf().get("spark.sql.globalTempDatabase"))
        || first.equalsIgnoreCase("spark_catalog") || session.conf().contains("spark.sql.catalog." + first)) {
      throw new Refusal("The name " + first + ", which is outside the tenant's catalog,");
    }
  }

  private static void checkCatalog(CatalogPlugin catalog) {
    if (!(catalog instanceof Catalog)) throw new Refusal("The catalog " + catalog.name());
  }

  private static Set<String> wordsIn(String resource) {
    try (InputStream file = Box.class.getResourceAsStream(resource)) {
      return new String(file.readAllBytes(), StandardCharsets.UTF_8)
          .lines()
          .filter(line -> !line.startsWith("#"))
          .flatMap(line -> Arrays.stream(line.split(" ")))
          .collect(Collectors.toUnmodifiableSet());
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }
}
