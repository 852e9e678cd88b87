package org.nativebundle.gradle;

import java.io.IOException;
import java.io.UncheckedIOException;
import org.gradle.api.GradleException;
import org.gradle.api.Task;
import org.gradle.api.file.RegularFile;
import org.gradle.api.provider.Provider;
import org.gradle.api.specs.Spec;
import org.gradle.api.tasks.OutputFile;
import org.gradle.api.tasks.TaskAction;
import org.gradle.work.DisableCachingByDefault;
import org.nativebundle.build.Packing;

/**
 * Has nbpack find every file that it would pack, and writes their hashes into a stamp. Gradle must
 * know a task's inputs before it runs, so this cannot be part of the packing.
 */
@DisableCachingByDefault(because = "It looks at this machine")
public abstract class ScanTask extends PackingTask {
  /** For Gradle. */
  public ScanTask() {
    getOutputs().upToDateWhen(new IsUnchanged());
  }

  /**
   * The result.
   *
   * @return the stamp
   */
  @OutputFile
  public Provider<RegularFile> getStamp() {
    return getWork().file(Packing.STAMP);
  }

  /** For Gradle. */
  @TaskAction
  public void scan() {
    try {
      packing().scan(nbpack(false));
      packing().stamp();
    } catch (IOException e) {
      throw new GradleException(e.getMessage());
    }
  }

  private static final class IsUnchanged implements Spec<Task> {
    @Override
    public boolean isSatisfiedBy(Task task) {
      try {
        return ((ScanTask) task).packing().isUpToDate();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
