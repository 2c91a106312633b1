package carbon.spark;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.iceberg.spark.SparkCatalog;
import org.apache.iceberg.spark.source.SparkTable;
import org.apache.spark.sql.catalyst.analysis.NoSuchNamespaceException;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.catalyst.analysis.NoSuchViewException;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableChange;
import org.apache.spark.sql.connector.catalog.TableWritePrivilege;
import org.apache.spark.sql.connector.catalog.View;
import org.apache.spark.sql.internal.SQLConf;

/**
 * Iceberg's catalog, with each statement's own namespace, and without the tables and views that lead out of the box.
 */
public final class Catalog extends SparkCatalog {
  static final String NAME = "_carbon";
  private static final String SYSTEM = "information_schema";

  /** Writers copy a table's properties into Hadoop's settings, where such keys name classes and hosts. */
  private static final Pattern LEADS_OUT =
      Pattern.compile("(?is)(fs|hadoop|io)\\..*|.*(encrypt|crypto|kms|provider).*|.*(impl|class|classes)");

  /** Hadoop reads only keys with a dot, and fills in `${env.NAME}` in their values. */
  static void checkProperties(Map<String, String> properties) {
    properties.forEach((key, value) -> {
      if (key.contains(".") && (LEADS_OUT.matcher(key).matches() || value.contains("${"))) {
        throw new Refusal("The table property " + key + ", which could name a class, a host or a variable,");
      }
    });
  }

  private static boolean isForeign(String... space) {
    String connections = SQLConf.get().getConfString("spark.carbon.connections", "");
    if (space.length == 0) return false;
    List<String> names = List.of(connections.split("\u001F"));
    return names.contains(space[0]) || (space[0].equalsIgnoreCase(SYSTEM) && names.contains(SYSTEM));
  }

  private static void checkNotForeign(String... space) {
    if (isForeign(space))
      throw new ForeignFailure(403, String.join(".", space) + " is in a foreign database, which SQL can only read");
  }

  /** Its URL is empty in a projection's build. */
  static CarbonClient carbon() {
    String prefix = "spark.sql.catalog." + NAME;
    return new CarbonClient(SQLConf.get().getConfString(prefix + ".carbon.engine-url", ""),
        SQLConf.get().getConfString(prefix + ".token", ""));
  }

  private static String[] pathOf(Identifier name) {
    return Stream.concat(Stream.of(name.namespace()), Stream.of(name.name())).toArray(String[] ::new);
  }

  private static List<String> foreignNames(String[] space) {
    List<String> names = new ArrayList<>();
    carbon().ask("/foreign/list", space).get("names").forEach(name -> names.add(name.asText()));
    return names;
  }

  @Override
  public Identifier[] listTables(String[] space) {
    if (!isForeign(space)) return super.listTables(space);
    return foreignNames(space).stream().map(name -> Identifier.of(space, name)).toArray(Identifier[] ::new);
  }

  @Override
  public String[][] listNamespaces(String[] space) throws NoSuchNamespaceException {
    if (!isForeign(space)) return super.listNamespaces(space);
    if (space.length > 1) return new String[0][];
    return foreignNames(space).stream().map(name -> new String[] {space[0], name}).toArray(String[][] ::new);
  }

  @Override
  public Table alterTable(Identifier name, TableChange... changes) throws NoSuchTableException {
    checkNotForeign(pathOf(name));
    return super.alterTable(name, changes);
  }

  @Override
  public boolean dropTable(Identifier name) {
    checkNotForeign(pathOf(name));
    return super.dropTable(name);
  }

  @Override
  public boolean tableExists(Identifier name) {
    checkNotForeign(pathOf(name));
    return super.tableExists(name);
  }

  @Override
  public String[] defaultNamespace() {
    String levels = SQLConf.get().getConfString("spark.carbon.namespace", "");
    return levels.isEmpty() ? new String[0] : levels.split("\u001F");
  }

  @Override
  public Table loadTable(Identifier name) throws NoSuchTableException {
    if (LoadTable.isNamed(name)) return new LoadTable(carbon());
    return isForeign(name.namespace()) ? new ForeignTable(carbon(), pathOf(name)) : checked(super.loadTable(name));
  }

  @Override
  public Table loadTable(Identifier name, String version) throws NoSuchTableException {
    return checked(super.loadTable(name, version));
  }

  @Override
  public Table loadTable(Identifier name, long timestamp) throws NoSuchTableException {
    return checked(super.loadTable(name, timestamp));
  }

  /** Without this, a job would run until storage refused its files, and the cause would be lost in its error. */
  @Override
  public Table loadTable(Identifier name, Set<TableWritePrivilege> writes) throws NoSuchTableException {
    checkNotForeign(pathOf(name));
    Table table = loadTable(name);
    if (table instanceof SparkTable loaded
        && !"true".equals(loaded.table().io().properties().get("carbon.key-writes"))) {
      throw new IllegalStateException("[CARBON_NO_KEY] There is no key that writes to " + loaded.table().location());
    }
    return table;
  }

  @Override
  public View loadView(Identifier name) throws NoSuchViewException {
    if (isForeign(name.namespace())) throw new NoSuchViewException(name);
    View view = super.loadView(name);
    if (!NAME.equals(view.currentCatalog())) {
      throw new Refusal("The view " + name + ", whose default catalog is " + view.currentCatalog() + ",");
    }
    return view;
  }

  private static Table checked(Table table) {
    checkProperties(table.properties());
    return table;
  }
}
