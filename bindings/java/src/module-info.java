/** Loads native libraries, with their dependencies, from bundles that {@code nbpack} made. */
module org.nativebundle {
  exports org.nativebundle;
}
