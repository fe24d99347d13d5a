// Run by test_clients.py with each JDBC driver. Its argument is the URL.

import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;

class Jdbc {
  static final LocalDateTime SEEN = LocalDateTime.parse("2024-02-29T01:02:03.000005");
  static final BigDecimal SPENT = new BigDecimal("123456789012345678.91");

  public static void main(String[] args) throws SQLException {
    try (Connection connection = DriverManager.getConnection(args[0], "root", System.getenv("MYSQL_PWD"))) {
      browse(connection.getMetaData());
      query(connection);
      change(connection);
    }
  }

  static void browse(DatabaseMetaData meta) throws SQLException {
    expect(column(meta.getCatalogs(), "TABLE_CAT").containsAll(List.of("crm", "dredge")), true);
    expect(column(meta.getTables("crm", null, "%", new String[] {"TABLE"}), "TABLE_NAME"), List.of("people"));
    expect(column(meta.getTables("crm", null, "%", new String[] {"VIEW"}), "TABLE_NAME"), List.of("spenders"));
    expect(column(meta.getColumns("crm", null, "people", "%"), "TYPE_NAME"), List.of("BIGINT", "LONGTEXT", "DECIMAL", "DATE", "DATETIME"));
    expect(column(meta.getColumns("dredge", null, "erasures", "due%"), "COLUMN_NAME"), List.of("due_at"));
    expect(column(meta.getPrimaryKeys("crm", null, "people"), "COLUMN_NAME"), List.of());
    expect(column(meta.getImportedKeys("crm", null, "people"), "FK_NAME"), List.of());
    expect(column(meta.getIndexInfo("crm", null, "people", false, true), "INDEX_NAME"), List.of());
    expect(column(meta.getProcedures("crm", null, "%"), "PROCEDURE_NAME"), List.of());
    expect(column(meta.getTypeInfo(), "TYPE_NAME").contains("BIGINT"), true);
    expect(meta.getSQLKeywords().isEmpty(), false);
  }

  static void query(Connection connection) throws SQLException {
    ResultSet ann = bind(connection, "SELECT * FROM people WHERE id = ? AND spent = ? AND born = ? AND seen = ?",
        9007199254740993L, SPENT, LocalDate.of(1969, 12, 31), SEEN).executeQuery();
    expect(ann.next(), true);
    expect(List.of(ann.getString("email"), ann.getObject("spent"), ann.getObject("seen", LocalDateTime.class)), List.of("zo\u00eb@example.com", SPENT, SEEN));

    Statement few = connection.createStatement();
    few.setMaxRows(2);
    expect(column(few.executeQuery("SELECT id FROM people ORDER BY id"), "id"), List.of("2", "3"));
  }

  static void change(Connection connection) throws SQLException {
    connection.setAutoCommit(false);
    PreparedStatement insert = connection.prepareStatement("INSERT INTO people (id) VALUES (?)");
    for (int id : List.of(10, 11)) {
      insert.setInt(1, id);
      insert.addBatch();
    }
    insert.executeBatch();
    expect(bind(connection, "DELETE FROM people AS p WHERE p.id = ?", 2).executeUpdate(), 1);
    expect(bind(connection, "MERGE INTO people t USING (SELECT ? AS id) s ON t.id = s.id WHEN MATCHED THEN DELETE", 3).executeUpdate(), 1);
    connection.setAutoCommit(true);

    expect(column(bind(connection, "SELECT count(*) AS n FROM people VERSION AS OF ?", 1).executeQuery(), "n"), List.of("3"));
    expect(column(bind(connection, "CALL dredge.describe_history('people', 'LIMIT 1')").executeQuery(), "version"), List.of("3"));
    expect(column(bind(connection, "CALL dredge.erase('SUBJECT email = ?', ?)", "zo\u00eb@example.com").executeQuery(), "status").get(0), "pending");
    expect(column(connection.createStatement().executeQuery("CALL dredge.optimize('people')"), "path").size(), 1);
  }

  static PreparedStatement bind(Connection connection, String sql, Object... values) throws SQLException {
    PreparedStatement statement = connection.prepareStatement(sql);
    for (int i = 0; i < values.length; i++) {
      statement.setObject(i + 1, values[i]);
    }
    return statement;
  }

  static List<String> column(ResultSet rows, String name) throws SQLException {
    List<String> values = new ArrayList<>();
    while (rows.next()) {
      values.add(rows.getString(name));
    }
    return values;
  }

  static void expect(Object found, Object wanted) {
    if (!found.equals(wanted)) {
      throw new AssertionError("found " + found + ", not " + wanted);
    }
  }
}
