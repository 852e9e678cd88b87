package org.nativebundle.maven;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.apache.maven.artifact.Artifact;
import org.apache.maven.model.Build;
import org.apache.maven.plugin.AbstractMojo;
import org.apache.maven.plugin.MojoFailureException;
import org.apache.maven.project.MavenProject;
import org.apache.maven.project.MavenProjectHelper;
import org.nativebundle.build.Folders;
import org.nativebundle.build.Nbpack;
import org.nativebundle.build.PackedInputs;
import org.nativebundle.build.Packing;
import org.nativebundle.build.PlatformJar;

/** Implements the Maven goal "pack". Maven sets the fields, which plugin.xml describes. */
public final class PackMojo extends AbstractMojo {
  /** The depth of META-INF/nativebundle/[name]/[platform]. Licences lie at the same depth. */
  private static final int PART_DEPTH = 4;

  private MavenProject project;
  private MavenProjectHelper helper;
  private String executionId;
  private String name;
  private File config;
  private List<String> inputs = new ArrayList<>();
  private List<String> arguments = new ArrayList<>();
  private List<String> merge = new ArrayList<>();
  private boolean perPlatform;
  private String fragmentHost;
  private boolean skip;

  @Override
  public void execute() throws MojoFailureException {
    if (skip) {
      return;
    }
    Build build = project.getBuild();
    Path base = project.getBasedir().toPath();
    Path work = Paths.get(build.getDirectory(), "nativebundle", executionId);
    Path bundle = work.resolve(Packing.BUNDLE);
    Path classes = Paths.get(build.getOutputDirectory());
    Path testClasses = Paths.get(build.getTestOutputDirectory());
    Nbpack nbpack = new Nbpack(base, work, getLog()::info, getLog()::warn);
    try {
      Packing packing =
          new Packing(base, work, project.getArtifactId(), buildArguments(), files(merge));
      for (String platform : Packing.platformsOf(bundle)) {
        deleteIfOwn(jarFor(platform));
      }
      if (Files.exists(bundle) && packing.isUpToDate()) {
        getLog().info("The bundle is up to date");
      } else {
        Files.deleteIfExists(work.resolve(Packing.STAMP));
        remove(bundle, classes);
        remove(bundle, testClasses);
        packing.pack(nbpack);
        packing.stamp();
      }
      PackedInputs.deleteCopies(work.resolve(Packing.PACKED), classes);
      // With perPlatform the bundle stays out of the main JAR, but the project's tests need it.
      remove(bundle, perPlatform ? classes : testClasses);
      copy(bundle, perPlatform ? testClasses : classes);
      if (perPlatform) {
        attachPlatforms(bundle);
      }
    } catch (IOException e) {
      throw new MojoFailureException(
          e.getClass() == IOException.class ? e.getMessage() : "" + e, e);
    }
  }

  private List<String> buildArguments() throws IOException {
    List<String> words = new ArrayList<>();
    files(inputs).forEach(input -> words.add(input.toString()));
    if (name != null) {
      words.add("--name=" + name);
    }
    if (config != null) {
      words.add("--config=" + config);
    }
    arguments.stream().filter(Objects::nonNull).forEach(words::add);
    return words;
  }

  private List<Path> files(List<String> given) throws IOException {
    List<Path> files = new ArrayList<>();
    for (String text : given) {
      if (text != null) {
        boolean isDependency = text.trim().matches("[\\w.-]{2,}(:[\\w.-]+){1,2}");
        files.add(
            isDependency
                ? fileOf(text.trim())
                : project.getBasedir().toPath().resolve(text.trim()));
      }
    }
    return files;
  }

  private Path fileOf(String dependency) throws IOException {
    for (Artifact artifact : project.getArtifacts()) {
      String classifier = artifact.hasClassifier() ? ":" + artifact.getClassifier() : "";
      if (dependency.equals(artifact.getGroupId() + ":" + artifact.getArtifactId() + classifier)) {
        return artifact.getFile().toPath();
      }
    }
    throw new IOException(
        dependency + " is not the groupId:artifactId[:classifier] of a dependency of this project");
  }

  private void attachPlatforms(Path bundle) throws IOException {
    for (String platform : Packing.platformsOf(bundle)) {
      Path jar = jarFor(platform);
      deleteIfOwn(jar);
      if (Files.exists(jar)) {
        throw new IOException(
            "cannot replace " + jar + ": the execution \"" + executionId + "\" did not write it\n"
                + "  fix:       run mvn clean, or give what writes that file another classifier");
      }
      new PlatformJar(
              project.getArtifactId(), platform, fragmentHost, project.getVersion(), creator())
          .write(bundle, jar);
      helper.attachArtifact(project, "jar", platform, jar.toFile());
    }
  }

  /** Returns the Created-By value that marks our JARs. Unlike a hash, it survives jarsigner. */
  private String creator() {
    return String.format(
        "NativeBundle (%s:%s@%s)", project.getGroupId(), project.getArtifactId(), executionId);
  }

  private void deleteIfOwn(Path jar) throws IOException {
    String creator;
    try {
      creator = PlatformJar.headersOf(jar).getValue("Created-By");
    } catch (IOException missingOrNotAJar) {
      return;
    }
    if (creator().equals(creator)) {
      Files.delete(jar);
    }
  }

  private Path jarFor(String platform) {
    Build build = project.getBuild();
    return Paths.get(build.getDirectory(), build.getFinalName() + "-" + platform + ".jar");
  }

  /** Lists the folders and cores that each belong to one platform, relative to the bundle. */
  private static List<Path> parts(Path bundle) throws IOException {
    List<Path> parts = new ArrayList<>();
    Folders.walk(bundle, PART_DEPTH).forEach(path -> parts.add(bundle.relativize(path)));
    parts.removeIf(part -> part.getNameCount() < PART_DEPTH);
    return parts;
  }

  private static void remove(Path bundle, Path classes) throws IOException {
    for (Path part : parts(bundle)) {
      Folders.delete(classes.resolve(part));
    }
  }

  /** Skips a file whose copy is up to date, so that Maven need not build the JAR again. */
  private static void copy(Path bundle, Path classes) throws IOException {
    for (Path from : Folders.walk(bundle, Integer.MAX_VALUE)) {
      File to = classes.resolve(bundle.relativize(from)).toFile();
      if (Files.isDirectory(from)) {
        Files.createDirectories(to.toPath());
      } else if (to.length() != Files.size(from)
          || to.lastModified() < from.toFile().lastModified()) {
        Files.copy(from, to.toPath(), StandardCopyOption.REPLACE_EXISTING);
      }
    }
  }
}
