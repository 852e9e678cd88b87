package org.nativebundle.gradle;

import java.io.IOException;
import org.gradle.api.GradleException;
import org.gradle.api.file.Directory;
import org.gradle.api.file.RegularFileProperty;
import org.gradle.api.provider.Property;
import org.gradle.api.provider.Provider;
import org.gradle.api.tasks.Input;
import org.gradle.api.tasks.InputDirectory;
import org.gradle.api.tasks.OutputFile;
import org.gradle.api.tasks.PathSensitive;
import org.gradle.api.tasks.PathSensitivity;
import org.gradle.api.tasks.TaskAction;
import org.gradle.work.DisableCachingByDefault;
import org.nativebundle.build.Packing;

/** Writes one platform's part of the bundle as a JAR. */
@DisableCachingByDefault(because = "It only copies")
public abstract class PlatformJarTask extends PackingTask {
  /** For Gradle. */
  public PlatformJarTask() {}

  /**
   * The whole bundle.
   *
   * @return its folder
   */
  @InputDirectory
  @PathSensitive(PathSensitivity.RELATIVE)
  public Provider<Directory> getBundle() {
    return getWork().dir(Packing.BUNDLE);
  }

  /**
   * Which part.
   *
   * @return a name such as linux-x64
   */
  @Input
  public abstract Property<String> getPlatform();

  /**
   * The result.
   *
   * @return the JAR
   */
  @OutputFile
  public abstract RegularFileProperty getJar();

  /** For Gradle. */
  @TaskAction
  public void split() {
    try {
      Packing.split(
          nbpack(false),
          getBundle().get().getAsFile().toPath(),
          getPlatform().get(),
          getJar().get().getAsFile().toPath());
    } catch (IOException e) {
      throw new GradleException(e.getMessage());
    }
  }
}
