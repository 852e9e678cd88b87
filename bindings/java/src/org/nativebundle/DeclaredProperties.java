package org.nativebundle;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Properties;

/**
 * The system properties that a bundle declares. A value that the user set wins. One that another
 * bundle set does not, through whichever copy of the shim: a mark beside it tells the two apart.
 */
final class DeclaredProperties {
  private static final String MARK = "nativebundle.set.";

  /** What this shim's bundles have declared, the latest last. Guarded by the system properties. */
  private static final List<List<String>> DECLARED = new ArrayList<>();

  private DeclaredProperties() {}

  /**
   * {@code declared} has each name and then its value, as {@link Core#properties} gives them.
   * Returns the names of those that had another bundle's value.
   */
  static List<String> set(String[] declared) {
    List<String> replaced = new ArrayList<>();
    Properties all = System.getProperties();
    synchronized (all) {
      DECLARED.remove(Arrays.asList(declared));
      DECLARED.add(Arrays.asList(declared));
      for (int i = 0; i + 1 < declared.length; i += 2) {
        String before = all.getProperty(declared[i]);
        if (before == null || before.equals(all.getProperty(MARK + declared[i]))) {
          all.setProperty(declared[i], declared[i + 1]);
          all.setProperty(MARK + declared[i], declared[i + 1]);
          if (before != null && !before.equals(declared[i + 1])) {
            replaced.add(declared[i]);
          }
        }
      }
    }
    return replaced;
  }

  /** Hands those that point into a directory that is going to another bundle, or removes them. */
  static void clear(String[] declared, String directory) {
    Properties all = System.getProperties();
    synchronized (all) {
      DECLARED.remove(Arrays.asList(declared));
      for (int i = 0; i + 1 < declared.length; i += 2) {
        String value = declared[i + 1];
        if (value.contains(directory) && all.remove(MARK + declared[i], value)) {
          String earlier = latestValue(declared[i]);
          if (earlier == null) {
            all.remove(declared[i], value);
          } else if (all.replace(declared[i], value, earlier)) {
            all.setProperty(MARK + declared[i], earlier);
          }
        }
      }
    }
  }

  private static String latestValue(String name) {
    String value = null;
    for (List<String> declared : DECLARED) {
      for (int i = 0; i + 1 < declared.size(); i += 2) {
        if (declared.get(i).equals(name)) {
          value = declared.get(i + 1);
        }
      }
    }
    return value;
  }
}
