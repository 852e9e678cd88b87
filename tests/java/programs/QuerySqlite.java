package programs;

import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import org.nativebundle.NativeBundle;

/** Runs a query through sqlite-jdbc, which loads its library itself. */
public final class QuerySqlite {
  private QuerySqlite() {}

  public static void main(String[] args) throws IOException, SQLException {
    NativeBundle bundle = NativeBundle.open(MethodHandles.lookup(), "sqlite");

    try (Connection db = DriverManager.getConnection("jdbc:sqlite::memory:");
        ResultSet row = db.createStatement().executeQuery("select 6 * 7")) {
      row.next();
      System.out.println(row.getInt(1));
    }
    System.out.println(bundle.directory());
    Maps.print();
  }
}
