/** The classes in user/, as a module. */
module user.app {
  requires org.nativebundle;
}
