package org.nativebundle.gradle;

import org.gradle.api.file.ConfigurableFileCollection;
import org.gradle.api.file.RegularFileProperty;
import org.gradle.api.provider.ListProperty;
import org.gradle.api.provider.Property;

/** The block <code>nativeBundle { }</code>. */
public interface NativeBundleExtension {
  /**
   * What to pack. The configuration nativeBundleInput adds to it.
   *
   * @return libraries, or folders or archives of them
   */
  ConfigurableFileCollection getInputs();

  /**
   * An nbpack.toml. With no inputs, the one in the project's folder is read.
   *
   * @return the file
   */
  RegularFileProperty getConfig();

  /**
   * The bundle's name. Default: that in nbpack.toml, or else the project's.
   *
   * @return the name
   */
  Property<String> getName();

  /**
   * More arguments for nbpack build.
   *
   * @return a word for each
   */
  ListProperty<String> getArguments();

  /**
   * Bundles that other machines built, to be merged.
   *
   * @return their files or folders
   */
  ConfigurableFileCollection getMerge();

  /**
   * The platforms that each get a JAR of their own, and are left out of the main one.
   *
   * @return names such as linux-x64
   */
  ListProperty<String> getPerPlatform();
}
