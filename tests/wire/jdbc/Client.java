import java.math.BigDecimal;
import java.sql.*;
import java.util.*;

/** Prints what pgjdbc makes of the server at the URL that it is given: a line for each fact, with its subject first. */
public class Client {
  static String text(Object value) throws SQLException {
    if (value instanceof Array list) return Arrays.toString((Object[]) list.getArray());
    return value instanceof byte[] bytes ? HexFormat.of().formatHex(bytes) : String.valueOf(value).replace("\n", "\\n");
  }

  /** With no names, all columns. */
  static void print(String subject, ResultSet rows, String... names) throws SQLException {
    while (rows.next()) {
      var cells = new StringJoiner("|", subject + " ", "");
      for (String name : names) cells.add(text(rows.getObject(name)));
      for (int n = 1; names.length == 0 && n <= rows.getMetaData().getColumnCount(); n++) cells.add(text(rows.getObject(n)));
      System.out.println(cells);
    }
  }

  static void listObjects(DatabaseMetaData meta) throws SQLException {
    print("schema", meta.getSchemas(null, "sal%"), "TABLE_SCHEM");
    print("table", meta.getTables(null, "sales", "%", new String[] {"TABLE", "VIEW"}), "TABLE_NAME", "TABLE_TYPE", "REMARKS");
    print("column", meta.getColumns(null, "sales", "every", "%"), "COLUMN_NAME", "DATA_TYPE", "TYPE_NAME", "COLUMN_SIZE",
        "DECIMAL_DIGITS", "IS_NULLABLE", "REMARKS", "ORDINAL_POSITION", "COLUMN_DEF", "IS_AUTOINCREMENT");
    print("escaped", meta.getTables(null, "sa\\les", "ev_r\\y", null), "TABLE_NAME");
    System.out.println("routines " + meta.getFunctionColumns(null, null, "boolin", "%").next());
    print("key", meta.getPrimaryKeys(null, "sales", "every"));
    print("key", meta.getImportedKeys(null, "sales", "every"));
    print("key", meta.getExportedKeys(null, "sales", "every"));
    print("key", meta.getIndexInfo(null, "sales", "every", false, true));
    print("key", meta.getBestRowIdentifier(null, "sales", "every", 0, true));
    print("routine", meta.getFunctions(null, "sales", "%"));
    print("routine", meta.getProcedures(null, "sales", "%"));
    print("routine", meta.getUDTs(null, "sales", "%", new int[] {Types.DISTINCT}));
    var types = new TreeSet<String>();
    for (ResultSet rows = meta.getTypeInfo(); rows.next();) types.add(rows.getString("TYPE_NAME") + rows.getInt("DATA_TYPE"));
    System.out.println("types " + types.containsAll(List.of("int8-5", "numeric2", "text12", "_int42003", "timestamptz93")));
    System.out.println("catalogs " + meta.getCatalogs().next() + " " + meta.getSQLKeywords().contains("limit"));
    System.out.println("privileges " + meta.getTablePrivileges(null, "sales", "every").next());
    System.out.println("names " + (meta.getMaxColumnNameLength() > 0) + " " + meta.getDefaultTransactionIsolation());
  }

  static void read(Connection db) throws SQLException {
    PreparedStatement every = db.prepareStatement("SELECT * FROM sales.every WHERE id >= ? ORDER BY id");
    ResultSetMetaData columns = every.getMetaData();
    for (int n = 1; n <= columns.getColumnCount(); n++) {
      System.out.printf("described %s|%s|%d|%d%n", columns.getColumnLabel(n), columns.getColumnTypeName(n), columns.getPrecision(n), columns.getScale(n));
    }
    // From the sixth run on it is prepared, and its values are binary.
    every.setInt(1, 0);
    for (int run = 0; run < 7; run++) print("row", every.executeQuery());
    db.setAutoCommit(false);
    every.setFetchSize(3);
    print("fetched", every.executeQuery(), "id");
    db.commit();
    db.setAutoCommit(true);
    every.setMaxRows(1);
    print("limited", every.executeQuery(), "id");
  }

  static void write(Connection db) throws SQLException {
    Statement plain = db.createStatement();
    plain.execute("CREATE SCHEMA by_java");
    plain.execute("CREATE TABLE by_java.t (id BIGINT, money DECIMAL(11,2), bytes BYTEA, day DATE, clock TIME, local TIMESTAMP,"
        + " instant TIMESTAMPTZ, flag BOOLEAN, key UUID, texts TEXT[])");
    PreparedStatement insert = db.prepareStatement("INSERT INTO by_java.t VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
    Timestamp moment = Timestamp.valueOf("2024-07-01 00:30:00.123456");
    Object[] values = {0L, new BigDecimal("-12.50"), new byte[] {0, -1}, java.sql.Date.valueOf("2024-02-29"), Time.valueOf("01:02:03"),
        moment, moment, true, new UUID(1, 2), db.createArrayOf("text", new String[] {"a,b", null})};
    for (int n = 0; n < values.length; n++) insert.setObject(n + 1, values[n]);
    db.setAutoCommit(false);
    for (long id = 1; id <= 2; id++) {
      insert.setLong(1, id);
      insert.addBatch();
    }
    System.out.println("batch " + Arrays.toString(insert.executeBatch()));
    db.commit();
    System.out.println("deleted " + plain.executeUpdate("DELETE FROM by_java.t"));
    db.rollback();
    print("written", plain.executeQuery("SELECT * FROM by_java.t ORDER BY id"));
    try {
      plain.executeQuery("SELECT * FROM by_java.absent");
    } catch (SQLException error) {
      System.out.println("error " + error.getSQLState());
    }
  }

  public static void main(String[] arguments) throws SQLException {
    try (Connection db = DriverManager.getConnection(arguments[0])) {
      db.setSchema("sales");
      System.out.println("connected " + db.isValid(10) + " " + db.getSchema() + " " + db.getTransactionIsolation());
      listObjects(db.getMetaData());
      read(db);
      write(db);
    }
  }
}
